"""The root of a guided search: noise, sequential halving (Danihelka et al. 2022), and the action to play."""

import math

from mctsplan.native.intrinsics import call
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.core.recommend import best_edge, recommend
from mctsplan.search.data.core import NONE, ROBUST
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.leaves.priors import LEAST_PRIOR
from mctsplan.search.rules.records import ASK_RULE, Presenter, mean_by_prior
from mctsplan.search.selection.gumbel import LEAST_SPREAD, VISIT_OFFSET


@kernel
def choose(search: Search) -> None:
    """No edge is chosen at a node that still waits for its priors."""
    simulation = search.simulation
    if search.tree.nodes[simulation.leaf].tried == 0:
        simulation.edge = NONE
    elif search.settings.guidance.halving and simulation.depth == 0:
        simulation.edge = best_candidate(search, search.guided.rounds)
    else:
        call(search.hooks.select, search)


@inlined
def mixed_value(search: Search, index: int) -> float:
    """What an unvisited action is taken to be worth: the node's own evaluation, mixed with its children's."""
    mean, own = mean_by_prior(search, index), search.guided.evaluations[index]
    visits = search.tree.nodes[index].visits
    if math.isnan(mean):
        return 0.0
    return mean if math.isnan(own) else (own + visits * mean) / (1 + visits)


@inlined
def present_mixed_value(search: Search, node: NodeRecord) -> None:
    node.untried_q = mixed_value(search, search.simulation.leaf)


@inlined
def present_noise(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
    if node.depth == 0:
        edge.prior = search.guided.candidates[index - search.tree.nodes[search.tree.root].first_edge].prior
    return ASK_RULE


GUIDED = Presenter("guided", present_mixed_value, present_noise)


@kernel
def add_candidates(search: Search) -> None:
    """Add the noise to the root's priors. The tree keeps its own, so that noise never piles up."""
    guided, settings, root = search.guided, search.settings.guidance, search.tree.nodes[search.tree.root]
    total = LEAST_PRIOR
    for place in range(root.tried):
        total += guided.candidates[place].noise
    for place in range(root.tried):
        candidate, prior = guided.candidates[place], search.tree.priors[root.first_edge + place].probability
        if settings.halving:
            candidate.logit = math.log(prior) + settings.noise * candidate.noise
        else:  # Gamma variates over their sum are Dirichlet
            candidate.prior = prior + settings.noise * (candidate.noise / total - prior)
        candidate.turns = 0
    own, progress = guided.evaluations[search.tree.root], search.progress
    if not math.isnan(own):  # or returns that are all alike would give the values no scale
        progress.low[root.player] = min(progress.low[root.player], own)
        progress.high[root.player] = max(progress.high[root.player], own)
    guided.survivors = min(settings.width, root.tried)
    guided.phases = max(math.ceil(math.log2(max(guided.survivors, 1))), 1)
    guided.phase = guided.rounds = guided.phase_began = guided.served = 0
    guided.has_candidates = True


@kernel
def score_values(search: Search) -> None:
    """Set the model's scores to σ(q) of each of the root's edges, less the highest."""
    root, scores = search.tree.nodes[search.tree.root], search.model.scores
    edges, unvisited = search.tree.edges + root.first_edge, mixed_value(search, search.tree.root)
    low, high, most = math.inf, -math.inf, 0.0
    for place in range(root.tried):
        value = scores[place] = edges[place].q if edges[place].visits else unvisited
        low, high, most = min(low, value), max(high, value), max(most, edges[place].visits)
    steepness = search.settings.guidance.scale * (VISIT_OFFSET + most) / max(high - low, LEAST_SPREAD)
    for place in range(root.tried):
        scores[place] = steepness * (scores[place] - high)


@kernel
def best_candidate(search: Search, turns: int) -> int:
    """Of the root's edges that have had so many turns, that with the highest noise + log prior + σ(q)."""
    root, candidates = search.tree.nodes[search.tree.root], search.guided.candidates
    score_values(search)
    chosen, top = 0, -math.inf
    for place in range(root.tried):
        score = candidates[place].logit + search.model.scores[place]
        if candidates[place].turns == turns and score > top:
            chosen, top = place, score
    return root.first_edge + chosen


@kernel
def take_turn(search: Search) -> bool:
    """Count the simulation for its first edge. Return whether it ends a phase, so that half drop out."""
    guided, progress = search.guided, search.progress
    guided.candidates[
        search.simulation.path[0].edge - search.tree.nodes[search.tree.root].first_edge
    ].turns += 1
    guided.served += 1
    if guided.served < guided.survivors:
        return False
    guided.served, guided.rounds = 0, guided.rounds + 1
    quota = progress.simulation_limit // (guided.phases * guided.survivors)
    spent = max(progress.steps / progress.step_limit, guided.clock)
    goes_on = guided.rounds - guided.phase_began < quota and spent * guided.phases < guided.phase + 1
    if goes_on or guided.survivors <= 2:
        return False
    guided.survivors = max(guided.survivors // 2, 2)
    guided.phase, guided.phase_began = guided.phase + 1, guided.rounds
    return True


@entry
def decide(search: Search) -> None:
    """Set the policy, and the edge to play."""
    guided, tree, settings = search.guided, search.tree, search.settings.guidance
    root, total = tree.nodes[tree.root], 0.0
    if settings.halving:
        guided.leader = best_candidate(search, guided.rounds + (guided.served > 0))
    else:
        guided.leader = best_edge(search, tree.root, ROBUST)
    for place in range(root.tried):
        odds = tree.edges[root.first_edge + place].visits
        if settings.halving:  # softmax(log prior + σ(q))
            odds = tree.priors[root.first_edge + place].probability * math.exp(search.model.scores[place])
        guided.candidates[place].policy, total = odds, total + odds
    for place in range(root.tried):
        guided.candidates[place].policy /= total
    if settings.temperature:
        guided.leader = draw_from_policy(search)


@kernel
def draw_from_policy(search: Search) -> int:
    """A visited edge, as likely as policy^(1/temperature): the Gumbel-max trick, which cannot overflow."""
    tree, root = search.tree, search.tree.nodes[search.tree.root]
    chosen, top = NONE, -math.inf
    for place in range(root.tried):
        noise = -math.log(-math.log(max(search.model.rng.random(), LEAST_PRIOR)))
        logit = math.log(max(search.guided.candidates[place].policy, LEAST_PRIOR))
        score = logit + search.settings.guidance.temperature * noise
        if tree.edges[root.first_edge + place].visits and score > top:
            chosen, top = root.first_edge + place, score
    return chosen


@kernel
def follow_decision(search: Search) -> None:
    if search.guided.leader != NONE:
        recommend(search, search.guided.leader)
