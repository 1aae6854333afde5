"""Paid runs of Claude Code in a copy of a setup, which may start and do no more than the user has allowed at home."""

import dataclasses
import json
from contextlib import suppress
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.claude_code import server_configs
from tare.core.hosts.claude_code.host import HOST
from tare.core.hosts.claude_code.plugins import find_plugins
from tare.core.hosts.claude_code.sandbox import Sandbox
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.claude_code.switches import DENY
from tare.core.hosts.claude_code.trial_stage import Stage
from tare.core.hosts.claude_code.version import PROGRAM_VARIABLE, find_program
from tare.core.hosts.kit.untyped import dig, string, table
from tare.core.hosts.kit.weighing import weigh
from tare.core.model.baseline import Baseline
from tare.core.model.edits import AddToList, Target
from tare.core.model.errors import TareError
from tare.core.model.items import Scope
from tare.core.model.machine import Machine, Setup
from tare.core.model.progress import Progress
from tare.core.probe.mirror import temporary_folder
from tare.core.probe.protocol import Consent
from tare.core.probe.trial import Comparison, Result, Staging, Trial, Variant

_EFFORT_VARIABLE = "CLAUDE_CODE_EFFORT_LEVEL"


class _ClaudeTrial(Trial):
    def program(self, view: View, setup: Setup) -> Path:
        program = _installed(setup.machine)
        _refuse_unsafe(Survey(view, setup))
        return program

    def variant(self, planned: Variant, name: str, effort: str | None, source: str) -> Variant:
        setup, baseline = planned.setup, planned.baseline
        now, after = Survey(planned.view.on_disk, setup), Survey(planned.view, setup)
        environments = (setup.machine.env, *(table(file.get("env")) for file in after.settings.files))
        if effort and any(env.get(_EFFORT_VARIABLE) not in (None, "", effort) for env in environments):
            raise TareError(f"{_EFFORT_VARIABLE} is set, and would overrule the effort of {name}. Remove it first.")
        kept = after.settings.entries(*DENY)
        if lifted := [str(rule) for rule in now.settings.entries(*DENY) if rule not in kept]:
            raise TareError(
                f"{name} would lift your deny rule for {', '.join(lifted)}, and a run never widens permissions. Apply "
                f"{source} yourself, and let the other arm switch things off."
            )
        # Approval is judged on the files as they are, so that no profile can grant it.
        own = server_configs.users_own(now)
        unapproved = [
            config.name
            for config in server_configs.configs(after, find_plugins(planned.view, after.places))
            if config.scope is Scope.PROJECT and not server_configs.is_approved(now, config.name, own)
        ]
        of_plugins = [
            server.name
            for server in baseline.servers
            if server.refusal and (item := baseline.by_id[server.item_id]).enabled and item.scope is Scope.PLUGIN
        ]
        denials: dict[str, list[object]] = {
            "disabledMcpjsonServers": [*unapproved],
            "deniedMcpServers": [{"serverName": name} for name in of_plugins],
        }
        target = Target(now.settings.user.path)
        view = planned.view.over(AddToList(target, (key,), each) for key, all_ in denials.items() for each in all_)
        edited = (*planned.edited, target.path)
        return Variant(setup, view, edited, weigh(HOST, view, setup), denials, (*unapproved, *of_plugins))

    def started(self, variant: Variant) -> object:
        survey = Survey(variant.view, variant.setup)
        installed = find_plugins(variant.view, survey.places)
        entries = [config.entry for config in server_configs.configs(survey, installed)]
        return [[file.values for file in survey.settings.files], installed.hooks, entries]

    def stage(self, proposal: Comparison, scratch: Path, progress: Progress) -> Staging:
        return Stage(proposal, scratch, progress)

    def flags(self, model: str | None, effort: str | None) -> list[str]:
        """`effortLevel` in the user's settings does not reach every model, and the flag does."""
        return [f"--{name}={value}" for name, value in {"model": model, "effort": effort}.items() if value]

    def effort_sent(self, setup: Setup, baseline: Baseline, flags: list[str], progress: Progress) -> tuple[str, str]:
        with temporary_folder() as root:
            launch = Sandbox(View(), setup, baseline, Consent(), root).launch(_installed(setup.machine))
            body = dataclasses.replace(launch, flags=(*launch.flags, *flags)).first_request(progress)
        return string(body.get("model")), string(dig(body, "output_config", "effort"))

    def arguments(self, prompt: str, dollars: float, flags: list[str]) -> list[str]:
        return ["-p", "--output-format=json", f"--max-budget-usd={dollars:.4f}", *flags, "--", prompt]

    def result(self, output: str) -> Result | None:
        """With `verbose` in the settings, the result is the last of a list."""
        for line in reversed(output.split("\n")):
            with suppress(ValueError):
                printed = json.loads(line)
                last = table(printed[-1] if isinstance(printed, list) and printed else printed)
                if isinstance(dollars := last.get("total_cost_usd"), int | float):
                    denied, ending = len(last.get("permission_denials") or ()), last.get("subtype")
                    error = str(last.get("result") or last.get("errors") or ending) if last.get("is_error") else None
                    return Result(dollars, last.get("duration_ms"), denied, ending == "error_max_budget_usd", error)
        return None


def _installed(machine: Machine) -> Path:
    if program := find_program(machine):
        return program
    raise TareError(f"Tare finds no Claude Code to run. Install it, or set {PROGRAM_VARIABLE} to its path.")


def _refuse_unsafe(survey: Survey) -> None:
    places = survey.places
    root = places.git_root or places.project
    if places.home.is_relative_to(root):
        raise TareError(f"Each run needs a copy of {root}, which holds your whole home. Open a project's folder.")
    if void := next((file for file in survey.settings.files if file.void), None):
        raise TareError(f"Claude Code would ignore {void.path} and its permissions: {void.void}. Mend it first.")
    own = server_configs.users_own(survey)
    foreign = [file for file in survey.settings.files if file.values and file not in own]
    if foreign and not server_configs.is_trusted(survey):
        raise TareError(
            f"A run would obey {foreign[0].path} without asking, and you have not told Claude Code to trust this "
            "folder. Start Claude Code here once to be asked."
        )


TRIAL = _ClaudeTrial()
