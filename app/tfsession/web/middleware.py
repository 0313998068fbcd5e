"""What every request passes through. Plain ASGI, since BaseHTTPMiddleware is three times slower."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfsession.core import limits
from tfsession.web.turns import Turn, Turns

SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-cache",
}
_RAW_HEADERS = [(name.encode(), value.encode()) for name, value in SECURITY_HEADERS.items()]


class Front:
    """Gives each request its whole path and a Turn, and each answer the security headers."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self.app, self.prefix, self.turns = app, prefix, Turns(limits.UPLOADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A proxy may have stripped the prefix.
        if scope["type"] == "http" and not f"{scope['path']}/".startswith(f"{self.prefix}/"):
            scope["path"] = self.prefix + scope["path"]
        turn = scope["turn"] = Turn(self.turns)

        async def pass_on(message: Message) -> None:
            if message["type"] == "http.response.start":
                await send({**message, "headers": [*message["headers"], *_RAW_HEADERS]})
            elif turn.is_held:
                await turn.send_paced(message, send)
            else:
                await send(message)

        try:
            await self.app(scope, receive, pass_on)
        finally:
            turn.give_up()
