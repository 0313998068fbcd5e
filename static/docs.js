const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

const domNode = document.getElementById("docs");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.openapi,
  validatorUrl: null,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  // Colouring an answer as long as the field catalogue freezes the page for seconds.
  syntaxHighlight: false,
});
