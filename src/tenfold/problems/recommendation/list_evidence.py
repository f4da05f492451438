"""What the gate is told of two runs' rankers. The unit is the user."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from tenfold.evaluation.facts import Live, Sign
from tenfold.evaluation.protocols import Role
from tenfold.models.recommenders import Popular
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.comparison import Evidence, Paired, live_score, paired
from tenfold.problems.recommendation.folds import validation_sides
from tenfold.problems.recommendation.lists import Lister
from tenfold.problems.recommendation.ratings import Ratings
from tenfold.problems.recommendation.refits import Version, still_known
from tenfold.problems.recommendation.roles import LIKED_NDCG, LIST_LENGTH, ranker_of
from tenfold.problems.recommendation.scores import judge_lists, ranked_users

# The losses that pass, as shares of the current model's score. One that has rightly moved on does
# worse on the old data.
_TOLERANCE_ON_NEW, _TOLERANCE_ON_OLD = 0.02, 0.25
_CLEAR = 3.0  # standard errors
_FEWEST_USERS = 30
_SOME_LEAD = 1.5  # times the popular list's score
_LEAD_LEFT = 0.15  # of that lead
_LOW_SCORE, _NO_SCORE = 0.5, 0.05  # of the score on the old pairs


def list_evidence(old: Version, new: Version, *, rows_are_new: bool) -> Evidence:
    """Both are judged by the challenger's metric and protocol, whatever chose the current one."""
    evidence = _on_random_pairs(old, new, rows_are_new=rows_are_new)
    on_new = evidence.on_new
    if on_new and _lead(on_new) < 0 and new.ratings.details.looks_forward:
        # A ranker that was chosen for the future may rightly do worse on random pairs.
        on_new = max(on_new, _on_later_events(old, new) or on_new, key=_lead)
    return replace(evidence, on_new=on_new)


def _on_random_pairs(old: Version, new: Version, *, rows_are_new: bool) -> Evidence:
    role, was = ranker_of(new.ratings.details), old.candidate.prepared.design.roles[-1]
    # The challenger's reading of the ratings holds for both files.
    before = replace(old.ratings, details=new.ratings.details)
    theirs = old.fitted_on(old.ratings[~old.held])
    live = _live(was, old, new, theirs)
    ours = new.fitted_on(new.ratings[~new.held])
    return Evidence(
        metric=role.metric,
        on_new=_paired(theirs, ours, new.ratings[new.held], _TOLERANCE_ON_NEW),
        on_old=_paired(theirs, ours, before[old.held & still_known(old, new)], _TOLERANCE_ON_OLD),
        rows_are_new=rows_are_new,
        damage=_shuffled(theirs, ours, before[old.held], new.ratings[new.held & (new.twins < 0)]),
        live=live,
        same_folds=(was.metric, was.protocol) == (role.metric, role.protocol),
    )


def _lead(scores: Paired) -> float:
    """Below 0 where the challenger loses by more than the tolerance."""
    return (scores.challenger - scores.current) / (scores.tolerance or 1.0) + 1


def _on_later_events(old: Version, new: Version) -> Paired | None:
    """Both are fitted on what came before the new file's latest fifth."""
    sides = validation_sides(new.ratings, seed=0, forward=True)
    if sides is None or not len(sides.test):
        return None
    past = old.ratings
    if past.time is not None:
        past = past.during(-np.inf, sides.test.moments.min())
    is_later = np.ones(len(new.ratings) + 1, bool)
    is_later[sides.train.place] = is_later[-1] = False
    past = past[~is_later[old.twins[past.place]]]
    if not (len(past.had()) and len(sides.train.had())):
        return None
    theirs, ours = old.fitted_on(past, forward=True), new.fitted_on(sides.train, forward=True)
    repeats = sides.test.details.repeats and sides.test.events is not None
    return _paired(theirs, ours, _of_known_users(ours, sides.test), _TOLERANCE_ON_NEW, repeats)


def _of_known_users(lister: Lister, pairs: Ratings) -> Ratings:
    has_history = np.append(np.diff(lister.had.matrix.indptr) > 0, False)
    return pairs[has_history[lister.had.users.codes(pairs.users.labels)][pairs.user]]


def _gains(lister: Lister, pairs: Ratings, repeats: bool = False) -> Array:
    """The nDCG of each user with a relevant one of these pairs, which may be another file's."""
    test, own = pairs.had(), lister.had
    if ranker_of(test.details).metric == LIKED_NDCG:
        test = test[test.liked()]
    users = ranked_users(test.counts())
    as_theirs = test.items.codes(own.items.labels)
    codes = own.users.codes(test.users.labels)[users]
    lists = lister.for_users(codes, LIST_LENGTH, as_theirs >= 0, repeats=repeats)
    return judge_lists(lists.assign(item=as_theirs[lists["item"]]), users, test).ndcg()


def _paired(
    theirs: Lister, ours: Lister, test: Ratings, share: float, repeats: bool = False
) -> Paired | None:
    current, challenger = _gains(theirs, test, repeats), _gains(ours, test, repeats)
    if not len(current):
        return None
    found = paired(
        lambda users: current[users].mean(),
        lambda users: challenger[users].mean(),
        np.arange(len(current)),
        share * float(current.mean()),
    )
    # Few users make noisy scores, and a difference within the noise does not matter either.
    return found and replace(found, rows=len(test), tolerance=max(found.tolerance, 2 * found.noise))


def _shuffled(theirs: Lister, ours: Lister, before: Ratings, fresh: Ratings) -> list[Sign]:
    """New pairs that even a model trained on their like cannot foresee belong to nobody."""
    had_owners = np.append(theirs.had.popularity, 0)[theirs.had.items.codes(fresh.items.labels)] > 0
    fresh = _of_known_users(ours, fresh[had_owners[fresh.item]])
    if len(now := _gains(ours, fresh)) < _FEWEST_USERS:
        return []
    was = _gains(theirs, before)
    was_popular, popular = (
        _gains(replace(lister, model=Popular().fit(lister.had)), pairs)
        for lister, pairs in ((theirs, before), (ours, fresh))
    )
    if not _clearly_positive(was - _SOME_LEAD * was_popular):
        return []
    # Later events are harder, but there a personal list still keeps some lead over the popular one.
    lead = was.mean() / was_popular.mean() - 1 if was_popular.any() else 0.0
    no_lead = _clearly_positive((1 + _LEAD_LEFT * lead) * popular - now)
    if not _clearly_positive((_LOW_SCORE if no_lead else _NO_SCORE) * was.mean() - now):
        return []
    sentence = (
        "The new pairs seem to be shuffled between users: even the new model's lists score "
        f"{now.mean():.3f} on them, and the popular list {popular.mean():.3f}. On the old pairs "
        f"it was {was.mean():.3f} against {was_popular.mean():.3f}."
    )
    return [Sign("shuffled", sentence)]


def _clearly_positive(values: Array) -> bool:
    return len(values) > 1 and values.mean() > _CLEAR * values.std(ddof=1) / np.sqrt(len(values))


def _live(role: Role, old: Version, new: Version, refit: Lister) -> Live | None:
    """The lists that users did get, against what they went on to have. Ratings have their RMSE."""
    if new.ratings.rating is not None or not (new.twins < 0).any():
        return None
    lister = old.stored()
    fresh = _of_known_users(lister, new.ratings[new.twins < 0])
    gains = _gains(lister, fresh)
    live = live_score(role.metric, lambda users: gains[users].mean(), np.arange(len(gains)))
    tested = old.ratings[old.held]
    if live is None or not (usual := _gains(refit, tested)).any():
        return live
    # A user with fewer new items can score less, so the promise is for as few.
    scores = old.candidate.evaluated.scores.set_index(["protocol", "metric"])["value"]
    share = _gains(refit, _as_few_as(fresh, tested)).mean() / usual.mean()
    promised = float(scores[role.protocol, role.metric] * share)
    return structs.replace(live, rows=len(fresh), promised=promised)


def _as_few_as(others: Ratings, pairs: Ratings) -> Ratings:
    """Some of each user's pairs: as many as a random user has in `others`."""
    random, counts = np.random.default_rng(0), others.counts()
    wanted = random.choice(counts[counts > 0], len(pairs.users))
    order = np.lexsort((random.random(len(pairs)), pairs.user))
    return pairs[np.argsort(order) - pairs.user.searchsorted(pairs.user) < wanted[pairs.user]]
