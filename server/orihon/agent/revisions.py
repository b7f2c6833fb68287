"""What the user does to a session's history: compact, undo, correct, pin, branch and revert."""

from orihon.agent.agent import Agent
from orihon.agent.unfinished import answer_open_calls
from orihon.compaction.limits import budget_of
from orihon.compaction.triggers import Trigger
from orihon.config.settings import Mode
from orihon.errors import UserError
from orihon.session import changes, history
from orihon.session import entries as e
from orihon.session.events import ItemEvent, NoticeEvent, ResetEvent
from orihon.session.messages import text_of
from orihon.session.text import estimate_tokens, short_count
from orihon.session.views import Diff
from orihon.tools import changes as files

PINS_SHARE = 0.3  # Of the budget. Pins can never be folded, so more would leave no room to work in.


def said(agent: Agent, entry_id: int) -> e.Said | e.Compaction:
    entry = agent.session.log.read(entry_id)
    if not isinstance(entry, e.Said | e.Compaction):
        raise UserError(f"This session has no message {entry_id}.")
    return entry


def whole_text(agent: Agent, entry_id: int) -> str:
    context = agent.session.context
    return context.summary if context.fold and context.fold.id == entry_id else text_of(said(agent, entry_id))


async def compact(agent: Agent, trigger: Trigger) -> None:
    agent.session.require_writable()
    if agent.turn and agent.between_steps.locked():
        agent.emit(NoticeEvent(text="Compacting as soon as the current step is done."))
    async with agent.between_steps:
        agent.look_around()
        await agent.discover_model()
        answer_open_calls(agent)
        if trigger.cut_at is not None and trigger.kind == "manual":
            _require_in_context(agent, trigger.cut_at)
        if await agent.compactor.compact(trigger) is None:
            agent.emit(NoticeEvent(text=_nothing_to_do(trigger)))


async def unfold(agent: Agent) -> None:
    async with agent.between_steps:
        session = agent.session
        latest = session.context.latest_compaction
        if latest is None:
            raise UserError("There is no compaction to undo.")
        if latest.id <= session.log.header.inherited:
            raise UserError("This compaction was made before the handoff. Resume the earlier session to undo it.")
        undo = e.Undo(target=latest.id, tokens_after=0)
        before, undo.tokens_after = session.context.tokens, session.imagine(undo).tokens
        if undo.tokens_after > (budget := budget_of(agent)).ceiling:
            raise UserError(
                f"Undoing would make the context ~{short_count(undo.tokens_after)} tokens, too much for the window "
                f"of {short_count(budget.window)}. Open the transcript, or select a model with a larger window.",
                "select_model",
            )
        agent.record(undo)
        agent.compactor.start_afresh()
        _redraw(agent, latest)
        sizes = f"~{short_count(before)} → ~{short_count(undo.tokens_after)} tokens"
        agent.emit(NoticeEvent(text=f"✦ undid the latest compaction · {sizes}"))


async def edit_summary(agent: Agent, entry_id: int, summary: str) -> None:
    async with agent.between_steps:
        context = agent.session.context
        if context.fold is None or context.fold.id != entry_id:
            raise UserError(
                "Only the latest fold's summary is still sent to the model, so only that one can be edited."
            )
        if context.corrected(estimate_tokens(summary)) > budget_of(agent).size * PINS_SHARE:
            raise UserError(f"A summary may take up to {PINS_SHARE:.0%} of the budget. Shorten it, and save again.")
        if (summary := summary.strip()) != context.summary:
            agent.record(e.SummaryEdit(target=entry_id, summary=summary))
            agent.compactor.start_afresh()
            _redraw(agent, context.fold)


def pin(agent: Agent, text: str, source: int | None = None) -> None:
    context = agent.session.context
    if not text.strip():
        raise UserError("There is no text to pin. Write it after the command: /pin Never touch vendor/")
    if any(other.text == text for other in context.pins.values()):
        return
    tokens = context.corrected(sum(map(estimate_tokens, [text, *(other.text for other in context.pins.values())])))
    if tokens > (most := round(budget_of(agent).size * PINS_SHARE)):
        raise UserError(f"Pins may take up to ~{short_count(most)} tokens in all. Pin less, or /unpin something.")
    agent.record(e.Pin(text=text, source=source))


def pin_message(agent: Agent, entry_id: int) -> None:
    entry = said(agent, entry_id)
    if isinstance(entry, e.Result) and entry.outcome.secret:
        raise UserError("This output involves a secret file, and a pin is repeated in the archive. Pin other text.")
    pin(agent, whole_text(agent, entry_id), entry_id)


def unpin(agent: Agent, entry_id: int) -> None:
    """By a pin's own id, or by that of the message that it keeps."""
    found = next((pin for pin in agent.session.context.pins.values() if entry_id in (pin.id, pin.source)), None)
    if found is None:
        raise UserError("That is not pinned.")
    agent.record(e.Unpin(target=found.id))


def choose(agent: Agent, choice: e.Choice) -> None:
    if choice.mode not in (None, "plan") and not agent.surroundings.configuration.trusted:
        raise UserError("This workspace is not trusted, so the mode stays plan. Trust the workspace to change it.")
    if choice.model is not None and not (choice.model.isprintable() and 0 < len(choice.model.split()) < 2):
        raise UserError("A model's name is one word, such as claude-sonnet-5-6.", "select_model")
    agent.record(choice)
    agent.spawn(agent.discover_model())


def working_mode(agent: Agent) -> Mode:
    """The mode to return to from plan mode."""
    modes = [*(choice.mode for choice in agent.session.log.on_branch(e.Choice)), agent.settings.permissions.mode]
    return next((mode for mode in modes if mode and mode != "plan"), "ask")


async def branch(agent: Agent, entry_id: int, *, revert_files: bool) -> str | None:
    """Returns the text of a user's message, which is left off the new branch to be sent again."""
    if agent.busy:
        raise UserError("Stop the turn first, then branch.")
    async with agent.between_steps:
        session, entry = agent.session, said(agent, entry_id)
        destination, choice = _destination(agent, entry), session.context.choice
        abandoned = changes.left_behind(session.log, destination) if revert_files else []
        agent.record(e.Branch(), destination or 0)
        if session.context.choice != choice:  # Going back must not bring back a looser mode, or another model.
            mode = choice.mode or agent.settings.permissions.mode
            agent.record(
                e.Choice(model=choice.model, thinking=choice.thinking, mode=mode, full_window=choice.full_window)
            )
        agent.compactor.start_afresh()
        agent.emit(ResetEvent())
        if abandoned:
            agent.emit(NoticeEvent(text=await files.revert(agent.tool_host, abandoned)))
    return entry.text if isinstance(entry, e.User) else None


def files_left_behind(agent: Agent, entry_id: int) -> list[str]:
    left = changes.left_behind(agent.session.log, _destination(agent, said(agent, entry_id)))
    return [change.path for change in changes.net(left)]


def diff(agent: Agent, entry_id: int, path: str | None) -> Diff:
    found = _changes_at(agent, entry_id, path)
    return files.diff(agent.tool_host, (changes.net(found) or found)[0])


async def revert(agent: Agent, entry_id: int, path: str | None) -> None:
    agent.session.require_writable()
    async with agent.between_steps:
        report = await files.revert(agent.tool_host, _changes_at(agent, entry_id, path))
        agent.emit(NoticeEvent(text=report))
        if agent.session.context.setup and not agent.session.context.open_calls:
            agent.record(
                e.Note(turn=agent.session.context.turn, text=f"The user asked to revert your changes:\n{report}")
            )


def _changes_at(agent: Agent, entry_id: int, path: str | None) -> list[e.Change]:
    log, root = agent.session.log, agent.surroundings.roots[0]
    entry = log.read(entry_id)
    found = changes.of_result(entry) if isinstance(entry, e.Result) else []
    if isinstance(entry, e.TurnEnd):
        found = changes.in_turn(log, entry.parent_id)
    found = [change for change in found if path is None or root / change.path == root / path]
    if not found:
        raise UserError("No change to that file is recorded there.")
    return found


def _destination(agent: Agent, entry: e.Said | e.Compaction) -> int | None:
    log = agent.session.log
    if isinstance(entry, e.User):
        return log.stubs[entry.id].parent_id
    # A final answer takes its turn's end along, so that the turn counts as finished.
    ends = (stub.id for stub in log.stubs_of(e.TurnEnd) if stub.parent_id == entry.id)
    return next(ends, entry.id) if isinstance(entry, e.Assistant) else entry.id


def _require_in_context(agent: Agent, entry_id: int) -> None:
    if all(message.entry.id != entry_id for message in agent.session.context.messages):
        raise UserError("That message has been folded already.")


def _nothing_to_do(trigger: Trigger) -> str:
    if trigger.only is not None:
        return "That message stays: it is pinned, part of the current request, or in the archive already."
    return "There is nothing to shake out yet." if trigger.strategy == "shake" else "There is nothing to fold yet."


def _redraw(agent: Agent, entry: e.Compaction) -> None:
    if item := history.item_for(entry, agent.session.context, agent.surroundings.roots[0]):
        agent.emit(ItemEvent(item=item))
