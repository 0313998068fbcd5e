"""Turns settings into configs, and rules out those that would not work where the config goes."""

from dataclasses import dataclass

from tfsession.composing import composer, presets
from tfsession.core import hosts
from tfsession.core.config import Config, edits, merge, stated, type_of
from tfsession.core.dialects.environment import CPU_JIT_FLAG, INTER, INTRA, TF_XLA_FLAGS
from tfsession.core.findings import Finding, RefusedError
from tfsession.core.schema import releases
from tfsession.core.situation import Situation
from tfsession.measuring.tuning.cores import Cores
from tfsession.measuring.tuning.space import NO_GRAPPLER, XLA, Space, Variant
from tfsession.rules.host_losses import lost

_NO_GRAPPLER = "graph_options.rewrite_options.disable_meta_optimizer"


@dataclass(frozen=True)
class Configs:
    """`base` is the user's config, and `to` the format in which the pick will be written."""

    base: Config
    to: str
    situation: Situation
    cores: Cores

    def space(self) -> Space:
        """Search whatever the user's config does not state."""
        message = stated(self.base)
        optimizer = message.graph_options.optimizer_options
        graphs = []
        if not any("jit" in field.name for field, _ in optimizer.ListFields()):
            graphs.append(XLA)
        # To turn Grappler off would undo whatever the user has asked of it.
        if not message.graph_options.rewrite_options.ListFields():
            graphs.append(NO_GRAPPLER)
        fixed = message.HasField(INTRA), message.HasField(INTER)
        return Space(self.cores.threads, self.cores.default_threads, tuple(graphs), *fixed)

    def of(self, setting: Variant) -> Config:
        """Make the config of a setting."""
        config, changes = self.base, []
        for path, count in ((INTRA, setting.intra), (INTER, setting.inter)):
            if count is None and self.cores.is_stated:
                count = self.cores.threads
            if count and not stated(config).HasField(path):
                changes.append(edits.Edit(path, str(count)))
        if setting.graph == NO_GRAPPLER:
            changes.append(edits.Edit(_NO_GRAPPLER, "true"))
        if setting.graph == XLA:
            config = merge(config, presets.combine(["xla"], type_of(config), self.situation))
        return edits.apply(config, changes)

    def objection(self, setting: Variant, has_gpu: bool) -> str | None:
        """Give the first error or warning that the setting would add to those of the base.

        That covers a field that the host ignores, one that the format cannot hold, and a timeout
        that would stop working.
        """
        has_field = hasattr(stated(self.base).graph_options.optimizer_options, "cpu_global_jit")
        has_flag = CPU_JIT_FLAG in self.situation.env.get(TF_XLA_FLAGS, "")
        if setting.graph == XLA and not (has_gpu or has_field or has_flag):
            return f"On a CPU, this release needs --env {TF_XLA_FLAGS}={CPU_JIT_FLAG} for XLA."
        config = self.of(setting)
        already = {(each.rule, each.path) for each in self._serious(self.base)}
        for finding in self._serious(config):
            is_new = (finding.rule, finding.path) not in already
            if is_new and not self._is_avoidable(finding, config):
                return f"{finding.path}: {finding.detail} {finding.fix}".removeprefix(": ")
        return None

    def _is_avoidable(self, finding: Finding, config: Config) -> bool:
        """Whether a host loses a thread count only if its calls come in the wrong order."""
        if finding.rule != lost.id or finding.path not in (INTRA, INTER):
            return False
        host = hosts.host_for(self.situation.host, composer.find_format(self.to).host)
        if host is None:
            return False
        count, release = getattr(stated(config), finding.path), releases.version(config.tf)
        carrier = config.form if self.to == composer.SAME.name else self.to
        loss = hosts.HOSTS[host].loss_of(hosts.Setting(finding.path, count, release, carrier))
        return loss is not None and loss.is_avoidable

    def _serious(self, config: Config) -> list[Finding]:
        try:
            findings = composer.produce(config, self.to, self.situation, force=True).findings
        except RefusedError as refusal:
            findings = refusal.findings
        return [each for each in findings if each.severity != "note"]
