"""`GET /` opens a share link. `POST /` takes the form, from a browser or from the page's script."""

from contextlib import suppress
from functools import partial
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from tfsession.composing.composer import FORMATS, SAME
from tfsession.core import limits
from tfsession.core.findings import InputError
from tfsession.measuring import traces
from tfsession.web import answers, bodies, guards, problems
from tfsession.web.page import links, notes, outcome, submission
from tfsession.web.page.draft import Draft
from tfsession.web.page.outcome import Outcome
from tfsession.web.page.render import Visit, render

router = APIRouter()

# Without the script, a large file comes back in a hidden field, as base64.
_MULTIPART_BYTES = limits.GRAPH_BYTES * 4 // 3 + submission.TEXT_BYTES
# Blank controls count too, and a map's row has two.
_MOST_PARTS = 3 * limits.PAGE_CONTROLS


@router.api_route("/", methods=["GET", "HEAD", "POST"])
async def page(request: Request) -> Response:
    root = str(request.scope.get("root_path", ""))
    origin = answers.service_url(request).removesuffix(root)
    site = Visit(origin, root, is_live="tfsession-live" in request.headers)
    is_multipart = bodies.media_type(request) == bodies.MULTIPART
    most = _MULTIPART_BYTES if is_multipart else limits.ENVELOPE_BYTES
    try:
        return await guards.answer(request, most, partial(_answer, request, site))
    except InputError as error:
        if site.is_live:
            raise
        return _refusal(request, site, error)


def _answer(request: Request, site: Visit, body: bytes) -> Response:
    if request.method != "POST":
        draft = links.to_draft(bodies.pairs(request.scope["query_string"]))
        return _html(site, draft, _work_out(site, draft))
    parts = _parts(request, body)
    draft = submission.from_script(parts) if site.is_live else submission.from_form(parts)
    for step in submission.texts(parts, "action"):
        if step.startswith("download"):
            return _download(site, draft, step)
    result = _work_out(site, draft)
    if not site.is_live and result.output:
        address = links.address(draft, links.of_draft(draft, result))
        if _opens_as(address, draft):
            anchor = f"#at-{quote(draft.focus, errors='replace')}" if draft.focus else ""
            return RedirectResponse(f"{site.root}/?{address}{anchor}", 303)
    return _html(site, draft, result)


def _parts(request: Request, body: bytes) -> list[bodies.Part]:
    if bodies.media_type(request) == bodies.MULTIPART:
        return bodies.parts(request, body, _MOST_PARTS)
    pairs = bodies.pairs(body, _MOST_PARTS)
    return [bodies.Part(name, text.encode(errors="surrogateescape"), False) for name, text in pairs]


def _opens_as(address: str, draft: Draft) -> bool:
    """Tell whether the page at an address would show all that a Draft holds."""
    files = [draft.model, draft.trace, draft.inbox.file]
    files += [each.source or each.graph for each in draft.sheets.values()]
    if any((*files, draft.inbox.receipt, draft.undo, draft.remarks)):
        return False
    opened = links.to_draft(bodies.pairs(address.encode()))
    outcome.settle(opened)
    is_lost = any(each.pairs() for name, each in draft.sheets.items() if name not in opened.sheets)
    return not is_lost and submission.controls(opened) == submission.controls(draft)


def _download(site: Visit, draft: Draft, wanted: str) -> Response:
    """Answer with the file that a button asks for, or with the page that says why there is none.

    `wanted` is `download`, `download-binary` or the like, and after a colon the stamps of the
    errors that the user has seen.
    """
    button, _, despite = wanted.partition(":")
    to = "binary" if button == "download-binary" else draft.format
    try:
        if button == "download-trace" and draft.trace:
            trace = traces.read(draft.shelf.need(draft.trace), uploaded=True)
            return answers.attachment("trace.json", traces.perfetto(trace))
        if button == "download-backport" and draft.model:
            model = draft.shelf.need(draft.model)
            return answers.backported(model, draft.where("tf"), draft.tags or None)
    except InputError as error:
        draft.remarks += notes.as_warnings(error)
    result = outcome.work_out(draft, site.origin + site.root, to, despite)
    if result.config is None or result.output is None or result.to != to or draft.remarks:
        draft.focus, draft.shows_all = "result", True
        return _html(site, draft, result, 422)
    if to == SAME.name and draft.sheet.source:
        return answers.attachment(draft.sheet.source.name or "edited.txt", result.output.data)
    return answers.download(result.config, FORMATS[to], result.output, attach=True)


def _refusal(request: Request, site: Visit, error: InputError) -> Response:
    """Answer a request that could not be taken. A form's address holds what it last showed."""
    draft = links.to_draft([])
    if request.method == "POST" and len(request.scope["query_string"]) <= limits.LINK_CHARS:
        with suppress(InputError):
            earlier = links.to_draft(bodies.pairs(request.scope["query_string"]))
            outcome.settle(earlier)
            draft = earlier
    draft.remarks += notes.of_error(error)
    return _html(site, draft, _work_out(site, draft), problems.status_of(error))


def _work_out(site: Visit, draft: Draft) -> Outcome:
    result = outcome.work_out(draft, site.origin + site.root, draft.format)
    if result.config and not result.problems:
        # The user's say lasts for as long as the errors that it was about.
        draft.sheet.accepted = result.errors if result.is_forced else ""
    return result


def _html(site: Visit, draft: Draft, result: Outcome, status: int = 200) -> Response:
    receipt = draft.inbox.receipt
    if status == 200 and (result.problems or (receipt and receipt.refused)):
        status = 422
    # Text that is not UTF-8 has been refused by now, but it is still shown.
    content = render(draft, result, site).encode(errors="replace")
    return HTMLResponse(content, 200 if site.is_live else status)
