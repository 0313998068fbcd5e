"""One model file's content to a Model: which graph, and which signature."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from tfsession.core.findings import InputError, Problem, not_one_of, quoted
from tfsession.core.limits import LOCAL_GRAPH, Limits
from tfsession.core.model import Model, Signature
from tfsession.core.schema.types import Proto
from tfsession.graphs import kinds, signatures, unpacking

_DEFAULT_SIGNATURE = "serving_default"
_INIT_SIGNATURE = "__saved_model_init_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


def read(
    data: bytes,
    *,
    name: str = "",
    signature: str | None = None,
    tags: str | Iterable[str] | None = None,
    limits: Limits = LOCAL_GRAPH,
) -> Model:
    """Read the content of one model file, without touching the disk. `name` is for messages."""
    kind, _, graphs = unpacking.unpack(data, name, limits)
    model = model_of(choose_graph(graphs, tags), kind.name, signature)
    return replace(model, is_text=kinds.is_text(data), tag_sets=_tag_sets(graphs))


def model_of(meta: Proto, kind: str, signature: str | None = None) -> Model:
    """Describe one MetaGraphDef."""
    stated = signatures.stated(meta)
    chosen = _choose_signature(stated, signature)
    if chosen is not None:
        in_use = stated[chosen]
    else:
        in_use = Signature({}, {}) if stated else signatures.guessed(meta.graph_def, meta.saver_def)
    return Model(
        kind=kind,
        written_by=meta.meta_info_def.tensorflow_version or None,
        tags=_tags(meta),
        signatures=stated,
        signature=chosen,
        inputs=signatures.dense(in_use.inputs),
        outputs=signatures.dense(in_use.outputs),
        saver=meta.saver_def if meta.HasField("saver_def") else None,
        initializers=_initializers(meta),
        graph=meta.graph_def,
    )


def _tag_sets(metas: list[Proto]) -> tuple[tuple[str, ...], ...]:
    return tuple(filter(None, map(_tags, metas)))


def _tags(meta: Proto) -> tuple[str, ...]:
    return tuple(meta.meta_info_def.tags)


def _initializers(meta: Proto) -> tuple[str, ...]:
    names = [meta.saver_def.restore_op_name]
    if _INIT_SIGNATURE in meta.signature_def:
        names += (each.name for each in meta.signature_def[_INIT_SIGNATURE].outputs.values())
    for collection in INIT_COLLECTIONS:
        if collection in meta.collection_def:
            names += meta.collection_def[collection].node_list.value
    return tuple(filter(None, names))


def choose_graph(metas: list[Proto], tags: str | Iterable[str] | None) -> Proto:
    """Find the graph with exactly these tags, as TensorFlow does. By default, the one to serve."""
    given = tags.split(",") if isinstance(tags, str) else tags or ()
    wanted = {tag.strip() for tag in given} - {""}
    if not wanted:
        return min(metas, key=lambda each: (_tags(each) != ("serve",), "serve" not in _tags(each)))
    for meta in metas:
        if set(_tags(meta)) == wanted:
            return meta
    detail = f"the model has no graph with exactly the tags {quoted(','.join(sorted(wanted)))}."
    choices = [",".join(each) for each in _tag_sets(metas)]
    fix = f"Use {' or '.join(choices)}." if choices else "It has no tags, so leave them out."
    raise InputError(Problem("tags", detail, fix))


def _choose_signature(stated: Mapping[str, Signature], wanted: str | None) -> str | None:
    if wanted in stated:
        return wanted
    if wanted and stated:
        raise not_one_of("signature", wanted, "a signature of the model", stated)
    if wanted:
        raise InputError(Problem("signature", "the model has no signatures.", "Leave it out."))
    if _DEFAULT_SIGNATURE in stated:
        return _DEFAULT_SIGNATURE
    return next(iter(stated)) if len(stated) == 1 else None
