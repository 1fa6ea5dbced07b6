"""What is special at the root: noise, sequential halving, and the action to play."""

import math

from mctsplan.native.jit import entry, kernel
from mctsplan.search.data import NONE, ROBUST, Search
from mctsplan.search.guided.choose import LEAST_PRIOR, best_entrant, improve_policy
from mctsplan.search.select import best_edge


@kernel
def enter(search: Search) -> None:
    """Add the noise to the root's priors. The tree keeps its own, so that noise never piles up."""
    guide, settings, root = search.guide, search.settings.guide, search.tree.nodes[search.tree.root]
    total = LEAST_PRIOR
    for place in range(root.tried):
        total += guide.entrants[place].noise
    for place in range(root.tried):
        entrant, prior = guide.entrants[place], search.tree.advice[root.first_edge + place].prior
        if settings.halving:
            entrant.appeal = math.log(prior) + settings.noise * entrant.noise
        else:  # Gamma variates over their sum are Dirichlet
            entrant.appeal = prior + settings.noise * (entrant.noise / total - prior)
        entrant.turns = 0
    guess, progress = search.tree.guesses[search.tree.root], search.progress
    if not math.isnan(guess):  # or returns that are all alike would give the values no scale
        progress.low[root.player] = min(progress.low[root.player], guess)
        progress.high[root.player] = max(progress.high[root.player], guess)
    guide.survivors = min(settings.width, root.tried)
    guide.phases = max(math.ceil(math.log2(max(guide.survivors, 1))), 1)
    guide.phase = guide.sweeps = guide.phase_began = guide.served = 0
    guide.entered = True


@kernel
def take_turn(search: Search) -> bool:
    """Count the simulation for its first edge. Return whether it ends a phase, and survivors drop out."""
    guide, progress = search.guide, search.progress
    guide.entrants[search.walk.path[0].edge - search.tree.nodes[search.tree.root].first_edge].turns += 1
    guide.served += 1
    if guide.served < guide.survivors:
        return False
    guide.served, guide.sweeps = 0, guide.sweeps + 1
    quota = progress.simulation_limit // (guide.phases * guide.survivors)
    spent = max(progress.steps / progress.step_limit, guide.clock)
    goes_on = guide.sweeps - guide.phase_began < quota and spent * guide.phases < guide.phase + 1
    if goes_on or guide.survivors <= 2:
        return False
    guide.survivors = max(guide.survivors // 2, 2)
    guide.phase, guide.phase_began = guide.phase + 1, guide.sweeps
    return True


@entry
def decide(search: Search) -> None:
    """Set the policy, and the edge to play."""
    guide, tree, settings = search.guide, search.tree, search.settings.guide
    root = tree.nodes[tree.root]
    if settings.halving:
        guide.leader = best_entrant(search, guide.sweeps + (guide.served > 0))
        improve_policy(search, tree.root, root)
    else:
        guide.leader = best_edge(search, root, ROBUST)
    for place in range(root.tried):
        share = tree.edges[root.first_edge + place].visits / root.visits
        guide.entrants[place].policy = search.model.scores[place] if settings.halving else share
    if settings.temperature:
        guide.leader = draw_from_policy(search)


@kernel
def draw_from_policy(search: Search) -> int:
    """A visited edge, as likely as policy^(1/temperature): the Gumbel-max trick, which cannot overflow."""
    tree, root = search.tree, search.tree.nodes[search.tree.root]
    chosen, top = NONE, -math.inf
    for place in range(root.tried):
        luck = -math.log(-math.log(max(search.model.rng.random(), LEAST_PRIOR)))
        merit = math.log(max(search.guide.entrants[place].policy, LEAST_PRIOR))
        score = merit + search.settings.guide.temperature * luck
        if tree.edges[root.first_edge + place].visits and score > top:
            chosen, top = root.first_edge + place, score
    return chosen
