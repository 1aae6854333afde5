"""Charges each token of one thread's calls to what put it in the context, for as long as it was carried.

Nothing is tokenized. The billed growth from one call to the next is shared out by the lengths of what was added.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from msgspec import Struct

from tare.core.costs.prices import FIVE_MINUTES, HOUR, SEARCH_DOLLARS
from tare.core.history.models import Model
from tare.core.model.activity import CHARS_PER_TOKEN, FAST, RECONFIGURED, US_ONLY, Cause, Piece, Rebuild

_LEAST_REBUILD = 1024  # Caches work in blocks, so a smaller shortfall is no loss.
_CALLS_SAMPLED = 30
_TOKENS_A_CHAR = (1 / 6, 1 / 2)

Key = tuple[Cause, str, float]
"""A cause, its name, and the time of the call that brought it in, or 0 where calls are not kept apart."""
_BASELINE: Key = (Cause.BASELINE, "", 0)


class Billed(Struct, gc=False):
    """A call as the index has it. One that is not `known` was kept by a Tare that recorded no causes."""

    at: float
    model: str
    context: int
    input: int
    write_5m: int
    write_1h: int
    read: int
    output: int
    terms: int
    searches: int
    rebuild: str | None
    known: bool
    added: list[Piece] | None


class Charge(Struct, array_like=True, gc=False):
    """What one cause cost one thread on one day and model. `dollars` is 0 where the model has no price."""

    day: date
    model: str
    cause: Cause
    name: str
    tokens: int
    weighted: float
    dollars: float
    since: float = 0


class Sized(NamedTuple):
    """What one call brought in, in tokens, and how many it wrote to the cache again."""

    added: list[tuple[Key, int]]
    rebuilt: int = 0
    rebuild: Rebuild | None = None


def shared(total: int, lengths: Sequence[float]) -> list[int]:
    """Whole numbers in proportion to `lengths` that add up to `total`."""
    scale, reached, given, parts = total / sum(lengths), 0.0, 0, []
    for length in lengths:
        reached += length
        parts.append(round(reached * scale) - given)
        given += parts[-1]
    return parts


class Context:
    """What a thread's request holds, call by call. With `apart`, each call's pieces stay separate."""

    def __init__(self, calls: Sequence[Billed], opens: bool, apart: bool = False) -> None:
        """`opens` says that the first of `calls` is the first of its conversation."""
        self.held: dict[Key, int] = {}
        self.items: list[tuple[str, float]] = []
        """The baseline's recorded items, with their sizes in the first request."""
        self._opens, self._apart = opens, apart
        self._last: Billed | None = None
        self._lifetime = FIVE_MINUTES
        self._writes = any(call.write_5m or call.write_1h for call in calls)
        self._reads = self._writes or any(call.read for call in calls)
        self._rate = _tokens_a_char(calls[:_CALLS_SAMPLED])

    def only_grows(self, call: Billed) -> bool:
        """Whether all that is held is still there."""
        last, added = self._last, call.added
        return last is not None and call.context >= last.context and not (added and _compacted(added))

    def take(self, call: Billed, only_grows: bool) -> Sized:
        """Leaves in `held` what the call carried over. The caller adds the rest."""
        last, pieces = self._last, call.added or ()
        self._last = call
        if last is None:
            growth = self._open(call, pieces)
        elif only_grows:
            growth = call.context - last.context
        elif _compacted(pieces):
            self.held = {_BASELINE: min(call.context, self.held.get(_BASELINE, 0))}
            growth, last = call.context - self.held[_BASELINE], None
            # What the host puts back after a summary is part of it.
            pieces = [(Cause.COMPACTION, "", each[2]) if each[0] is Cause.UNATTRIBUTED else each for each in pieces]
        else:
            growth = self._likely(pieces, call.context - self.held.get(_BASELINE, 0))
            self.held = {key: self.held[key] - gone for key, gone in self.newest(last.context - call.context + growth)}
        since = call.at if self._apart else 0
        pieces = [piece for piece in pieces if piece[2] > 0 and (last or piece[0] is not Cause.BASELINE)]
        if not growth:
            added = []
        elif pieces:
            sizes = shared(growth, [piece[2] for piece in pieces])
            added = [((piece[0], piece[1], since), size) for piece, size in zip(pieces, sizes, strict=True)]
        else:
            added = [((Cause.UNATTRIBUTED, "", since), growth)]
        sized = Sized(added)
        if last and call.read + _LEAST_REBUILD <= last.context:
            sized = self._rebuilt(last, call, added, call.context - growth)
        if call.write_1h or call.write_5m:
            self._lifetime = HOUR if call.write_1h else FIVE_MINUTES
        return sized

    def newest(self, tokens: int) -> list[tuple[Key, int]]:
        """So many of the tokens held, by key. The baseline leads a request, so it is the last to be reached."""
        later = {key: size for key, size in self.held.items() if key != _BASELINE and size}
        from_later = min(tokens, sum(later.values()))
        parts = list(zip(later, shared(from_later, list(later.values())), strict=True)) if later else []
        return [*parts, (_BASELINE, tokens - from_later)] if _BASELINE in self.held else parts

    def _open(self, call: Billed, pieces: Sequence[Piece]) -> int:
        if not self._opens:
            growth = self._likely([piece for piece in pieces if piece[0] is not Cause.BASELINE], call.context)
            self.held[Cause.UNATTRIBUTED, "", 0] = call.context - growth
            return growth
        items = [(name, length) for cause, name, length in pieces if cause is Cause.BASELINE]
        others = [piece for piece in pieces if piece[0] is not Cause.BASELINE]
        recorded = sum(length for _, length in items)
        if items and all(length for _, length in items):
            growth = round(call.context * (1 - recorded / sum(piece[2] for piece in pieces)))
        else:
            growth = self._likely(others, call.context)
            items.append(("", max(0, round((call.context - growth) / self._rate) - recorded)))
        self.items = [(name, length) for name, length in items if length > 0]
        self.held[_BASELINE] = call.context - growth
        return growth

    def _likely(self, pieces: Iterable[Piece], most: int) -> int:
        """Their tokens, where no growth shows them."""
        return max(0, min(most, round(sum(piece[2] for piece in pieces) * self._rate)))

    def _rebuilt(self, last: Billed, call: Billed, added: list[tuple[Key, int]], kept: int) -> Sized:
        # A provider that bills no writes caches every request, and bills a lost one as fresh input.
        cached = last.read + last.write_5m + last.write_1h if self._writes else last.context * self._reads
        again = call.write_5m + call.write_1h if self._writes else call.input
        lost = min(min(cached, kept) - call.read, again)
        if lost < _LEAST_REBUILD:
            return Sized(added)
        if call.rebuild:
            reason = Rebuild(call.rebuild)
        elif call.model != last.model:
            reason = Rebuild.MODEL_SWITCH
        elif call.at - last.at > self._lifetime:
            reason = Rebuild.IDLE
        elif call.terms & RECONFIGURED or (call.terms ^ last.terms) & FAST:
            reason = Rebuild.CONFIGURATION
        else:
            reason = Rebuild.UNKNOWN
        return Sized(added, lost, reason)


def _compacted(pieces: Sequence[Piece]) -> bool:
    return Cause.COMPACTION in [piece[0] for piece in pieces]


def _tokens_a_char(calls: Sequence[Billed]) -> float:
    tokens = chars = size = 0
    for call in calls:
        if size and call.added and call.context > size:
            tokens += call.context - size
            chars += sum(piece[2] for piece in call.added)
        size = call.context or size
    low, high = _TOKENS_A_CHAR
    return tokens / chars if chars and low <= tokens / chars <= high else 1 / CHARS_PER_TOKEN


class Walk(NamedTuple):
    """A thread's calls in order. The first `inherited` are another's, whose context it carries on."""

    calls: list[Billed]
    inherited: int
    opens: bool

    def sized(self) -> Iterator[tuple[Billed, Sized]]:
        """Its own calls, without those that stand beside it."""
        context = Context(self.calls, self.opens)
        for number, call in enumerate(self.calls):
            if call.context:
                sized = context.take(call, context.only_grows(call))
                for key, size in sized.added:
                    context.held[key] = context.held.get(key, 0) + size
                if number >= self.inherited:
                    yield call, sized

    def charges(self, models: Mapping[str, Model], apart: bool = False) -> list[Charge]:
        till = _Till(Context(self.calls, self.opens, apart), models, apart)
        for number, call in enumerate(self.calls):
            till.ring(call, is_own=number >= self.inherited)
        return till.close()


class _Till:
    """Every call carries all that is held at one rate. So calls and rates are only summed, and multiplied out when
    the context is cut or the day or price changes. A piece that joins later starts with a credit for those it missed.
    """

    def __init__(self, context: Context, models: Mapping[str, Model], apart: bool) -> None:
        self._context, self._models, self._apart = context, models, apart
        self._charges: list[Charge] = []
        self._tokens: dict[Key, int] = {}
        self._weighted: dict[Key, float] = {}
        self._calls, self._rates = 0, 0.0
        self._day, self._day_ends, self._tariff, self._model = date.min, 0.0, ("", 0), Model()
        self._weights = self._model.weights

    def ring(self, call: Billed, is_own: bool) -> None:
        if call.at >= self._day_ends or self._tariff != (call.model, call.terms & (FAST | US_ONLY)):
            self._turn_to(call)
        context, billed = self._context, call.input + call.write_5m + call.write_1h + call.read
        price = self._model.price
        weights = price.weights_at(billed) if price and price.tier and billed > price.tier_above else self._weights
        whole, since = weights.of_input(call.input, call.write_5m, call.write_1h, call.read), call.at * self._apart
        sized = None
        if call.context:
            if not (only_grows := context.only_grows(call)):
                self._settle()
            sized = context.take(call, only_grows)
        if sized and is_own and call.known:
            self._carry(call, sized, whole, billed, weights.read, since)
            self._add((Cause.OUTPUT, "", since), call.output, call.output * weights.output)
        else:
            self._settle()
            for key, size in sized.added if sized else ():
                context.held[key] = context.held.get(key, 0) + size
            cause, name, _ = call.added[0] if call.added else (Cause.UNATTRIBUTED, "", 0)
            if is_own:
                self._add((cause, name, since), billed + call.output, whole + call.output * weights.output)
        if call.searches and is_own and price:
            fee = call.searches * SEARCH_DOLLARS
            self._charges.append(Charge(self._day, call.model, Cause.TOOL_RESULT, "web_search", 0, 0, fee, since))

    def close(self) -> list[Charge]:
        self._settle()
        name, rate = self._tariff[0], self._model.token_dollars(self._tariff[1])
        for key, tokens in self._tokens.items():
            weighted, parts = self._weighted[key], [(key[1], tokens)]
            if key == _BASELINE and (items := self._context.items):
                parts = list(zip((item for item, _ in items), shared(tokens, [size for _, size in items]), strict=True))
            for part, size in parts:
                if size:
                    own = weighted * size / tokens
                    self._charges.append(Charge(self._day, name, key[0], part, size, own, own * rate, key[2]))
        self._tokens, self._weighted = {}, {}
        return self._charges

    def _carry(self, call: Billed, sized: Sized, whole: float, billed: int, read_rate: float, since: float) -> None:
        context, read = self._context, call.read
        fresh_rate = (whole - read * read_rate) / (billed - read) if billed > read else read_rate
        added, rebuilt, rebuild = sized
        new = sum([size for _, size in added])
        kept = call.context - new - rebuilt
        if billed > call.context:  # Further passes over the request.
            further = whole * (1 - call.context / billed)
            self._add((Cause.UNATTRIBUTED, "", since), billed - call.context, further)
            whole -= further
            read_rate = fresh_rate = whole / call.context
        kept_rate = read_rate if read >= kept else (read * read_rate + (kept - read) * fresh_rate) / kept
        self._calls += 1
        self._rates += kept_rate
        if rebuilt:
            for key, size in context.newest(rebuilt):
                self._add(key, -size, -size * kept_rate)
            self._add((Cause.CACHE_REBUILD, str(rebuild), since), rebuilt, rebuilt * fresh_rate)
        if new:
            new_rate = (whole - kept * kept_rate - rebuilt * fresh_rate) / new
            for key, size in added:
                context.held[key] = context.held.get(key, 0) + size
                self._add(key, size * (1 - self._calls), size * (new_rate - self._rates))

    def _add(self, key: Key, tokens: int, weighted: float) -> None:
        self._tokens[key] = self._tokens.get(key, 0) + tokens
        self._weighted[key] = self._weighted.get(key, 0) + weighted

    def _settle(self) -> None:
        for key, size in self._context.held.items() if self._calls else ():
            self._add(key, size * self._calls, size * self._rates)
        self._calls, self._rates = 0, 0.0

    def _turn_to(self, call: Billed) -> None:
        self.close()
        self._day = date.fromtimestamp(call.at)
        self._day_ends = datetime.combine(self._day + timedelta(1), time()).timestamp()
        self._tariff, self._model = (call.model, call.terms & (FAST | US_ONLY)), self._models.get(call.model, Model())
        self._weights = self._model.weights
