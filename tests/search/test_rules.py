"""Users' selection and backup rules, in each kind of search, against answers found another way."""

import math
import pickle
import runpy
from functools import partial
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import mctsplan
from mctsplan import Backup, Budget, Planner, ProblemError, Selection, SettingError, State, compiled
from mctsplan.algorithms.text import as_algorithm
from mctsplan_envs import ConnectFour, TicTacToe, Tiger
from toy_problems import CertainTable, Chain, CompiledTable, TableGame, Walker

EXAMPLES = Path(__file__).parents[2] / "examples"
THOMPSON, MENTS = (f"{EXAMPLES / name}.py" for name in ("thompson", "ments"))
quick = settings(max_examples=15, derandomize=True, deadline=None, phases=[Phase.generate])
seeds = st.integers(0, 10_000)


class PythonUcb(Selection):
    def score(self, node, edge, rng):
        return edge.value + 0.7 * math.sqrt(math.log(node.visits) / edge.visits)


@compiled
class Ucb(PythonUcb):
    pass


class Audit(Selection):
    """Keeps its own count and mean for each edge and node, and holds them against the tree's."""

    edge_statistics = {"count": 0.0, "total": 0.0, "seven": 7.0}  # noqa: RUF012
    node_statistics = {"passes": 0.0}  # noqa: RUF012

    def __init__(self):
        self.checked = self.most = 0

    def score(self, node, edge, rng):
        assert (edge.count, edge.seven) == (edge.visits, 7)
        assert edge.total / edge.count == pytest.approx(edge.q)
        assert 0 <= edge.value <= 1
        self.checked, self.most = self.checked + 1, max(self.most, edge.count)
        return edge.value + rng.random()

    def update(self, node, edge, returned):
        edge.count, edge.total, node.passes = edge.count + 1, edge.total + returned, node.passes + 1
        assert node.passes == node.visits


def search(problem, algorithm, simulations=1_000, seed=0, **arguments):
    return Planner(problem, algorithm, seed=seed, **arguments).plan(Budget(simulations=simulations))


def soft_q_values(model, horizon, temperature):
    """Soft value iteration."""
    values = np.zeros(len(model.targets))
    for _ in range(horizon):
        q = np.einsum(
            "sao,sao->sa", model.chances, model.rewards[..., 0] + model.discount * values[model.targets]
        )
        values = temperature * np.log((np.exp(q / temperature) * model.allowed).sum(axis=1))
        values[-1] = 0
    return q[0]


SEARCHES = {
    "tree": (ConnectFour, "uct", {}),
    "graph": (TicTacToe, "uct", {"transpositions": True}),
    "chance": (lambda: CompiledTable(discount=0.5), "uct", {}),
    "histories": (Tiger, "pomcp", {"backup": "mean"}),
    "changing masks": (CompiledTable, "open-loop", {"depth": 4}),
    "vectors": (lambda: Walker(noise=0.1, length=3), "dpw", {}),
}


def algorithm_for(kind, **options):
    _, preset, own = SEARCHES[kind]
    return getattr(mctsplan, preset.replace("-", "_"))(**{**own, **options})


@pytest.mark.parametrize(
    ("problem", "preset"),
    [
        (CompiledTable(), partial(mctsplan.uct, depth=5)),
        (CompiledTable(), partial(mctsplan.uct, depth=5, transpositions=True)),
        (Tiger(), partial(mctsplan.pomcp, depth=3)),
    ],
    ids=["tree", "graph", "histories"],
)
def test_a_users_ucb1_is_ours_whether_compiled_or_not(problem, preset):
    ours, own, plain = (
        search(problem, preset(0.7, selection=rule), 300, seed=1) for rule in ("ucb1", Ucb(), PythonUcb())
    )
    assert own.visits.tolist() == plain.visits.tolist() == ours.visits.tolist()
    assert own.q_values == pytest.approx(ours.q_values)
    assert "selection=Ucb()" in own.algorithm


@pytest.mark.parametrize("kind", SEARCHES)
def test_statistics_stay_with_their_edges_through_growth_and_rerooting(kind):
    problem, rule = SEARCHES[kind][0](), Audit()
    planner, rng = Planner(problem, algorithm_for(kind, selection=rule), seed=0), mctsplan.Random(0)
    state = problem.initial_state(rng)
    action = planner.plan(Budget(simulations=600)).action
    if kind == "histories":
        planner.advance(2, 0)
    else:
        problem.step(*(state, action, rng)[: problem.step.__code__.co_argcount - 1])
        planner.advance(action, state)
    rule.most = 0
    planner.plan(Budget(simulations=5))
    assert rule.checked > 500
    assert rule.most > 5 or kind in ("changing masks", "vectors")  # those trees hold no state to go on from


@pytest.mark.parametrize(
    "algorithm",
    [
        lambda rule: mctsplan.puct(selection=rule, batch=4),
        lambda rule: mctsplan.beam(selection=rule),
        lambda rule: mctsplan.open_loop(selection=rule, macros=mctsplan.Macros(repeat=2)),
        lambda rule: mctsplan.uct(selection=rule, actions=mctsplan.Widening()),
    ],
)
def test_a_rule_is_updated_in_the_other_searches_too(algorithm):
    rule = Audit()
    search(CertainTable(1, states=40, acyclic=True), algorithm(rule), 200, memory=200_000)
    assert rule.checked


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        (TicTacToe(), "uct:priors.urgency=0.5"),
        (TicTacToe(), "uct:rave.reference=20"),
        (Chain(12, width=2), "open-loop:decay=0.3"),
    ],
)
def test_a_rule_can_take_the_log_of_a_nodes_visits_where_edges_have_others(problem, text):
    planner = Planner(problem, as_algorithm(text).with_options(selection=PythonUcb()), seed=0)
    for _ in range(3):
        result = planner.plan(Budget(simulations=100))
        planner.advance(result.action)
        assert result.simulations == 100


@pytest.mark.parametrize("option", ["rave=true", "priors.urgency=1.8"])
def test_a_rule_with_statistics_is_not_asked_about_an_edge_before_its_first_update(option):
    class Strict(Audit):
        def score(self, node, edge, rng):
            self.checked += 1
            return edge.total / edge.count

    search(TicTacToe(), as_algorithm(f"uct:{option}").with_options(selection=(rule := Strict())), 200)
    assert rule.checked


def test_every_action_has_a_prior_after_a_step_within_a_macro_action():
    planner = Planner(Chain(12, width=2), "open-loop:selection=puct,macros.repeat=3", seed=0)
    planner.advance(planner.plan(Budget(simulations=100)).action)
    assert planner.plan(Budget(simulations=300)).visits.min() > 50


def test_one_class_can_be_both_rules():
    class Greedy(Backup):
        def node_value(self, node, edges):
            return max(edge.q for edge in edges)

    class Both(PythonUcb, Greedy):
        pass

    apart, together = (
        search(CompiledTable(), mctsplan.uct(selection=selection, backup=backup, depth=4), 200).q_values
        for selection, backup in ((PythonUcb(), Greedy()), (Both(),) * 2)
    )
    assert together.tolist() == apart.tolist()


def test_a_backup_that_is_edited_between_decisions_starts_a_new_tree():
    class Edited(Backup):
        def edge_value(self, node, edge, target):
            return target

        def node_value(self, node, edges):
            return max(edge.q for edge in edges)

    planner = Planner(CompiledTable(), mctsplan.uct(backup=Edited(), depth=3), seed=0)
    planner.plan(Budget(simulations=50))
    del Edited.edge_value
    assert planner.plan(Budget(simulations=50)).visits.sum() == 50


def test_values_lie_between_0_and_1_and_keep_their_gaps_far_below_the_root():
    class Watch(PythonUcb):
        deepest = 0

        def prepare(self, node, edges):
            self.deepest = max(self.deepest, node.depth)
            gaps = [(edge.q - edges[0].q) / node.value_range for edge in edges]
            assert [edge.value - edges[0].value for edge in edges] == pytest.approx(gaps) or node.visits < 20

    model = CertainTable(2, states=30)
    model.rewards += 100
    model.targets %= 29
    search(model, mctsplan.uct(selection=(rule := Watch()), depth=5), 400)
    assert rule.deepest == 4


def test_a_rule_sees_all_the_edges_of_a_node_that_keeps_widening():
    class Counting(PythonUcb):
        most = 0

        def prepare(self, node, edges):
            assert sum(edge.visits for edge in edges) == node.visits
            self.most = max(self.most, len(edges))

    search(Walker(), mctsplan.dpw(selection=(rule := Counting()), actions=mctsplan.Widening(1, 0.8)), 700)
    assert rule.most > 128


def test_a_rule_that_scores_untried_actions_follows_the_priors():
    class Weighted(Chain):
        def prior(self, state, action):
            return math.log(action + 1.0)

    class Proportional(Selection):
        scores_untried = True

        def score(self, node, edge, rng):
            return edge.prior / (edge.visits + 0.5)

    result = search(Weighted(2, width=4), mctsplan.uct(selection=Proportional()), 100, fast_lane=False)
    assert result.visits.tolist() == [10, 20, 30, 40]


@pytest.fixture(scope="module")
def ments():
    return runpy.run_path(MENTS)


@quick
@given(seeds, st.booleans())
def test_ments_gives_the_values_of_soft_value_iteration(ments, seed, transpositions):
    model = CertainTable(seed, states=7, discount=0.9)
    rules = {"selection": ments["E2W"](0.5, 1.0), "backup": ments["SoftmaxBackup"](0.5)}
    result = search(model, mctsplan.uct(**rules, depth=4, transpositions=transpositions), 20_000)
    assert result.q_values == pytest.approx(soft_q_values(model, 4, 0.5), abs=0.02)


@pytest.mark.parametrize("arguments", [{}, {"workers": 2, "parallel": "tree"}], ids=["alone", "shared"])
def test_ments_does_so_under_chance(ments, arguments):
    model = CompiledTable(3)
    rules = {"selection": ments["E2W"](0.5, 1.0), "backup": ments["SoftmaxBackup"](0.5)}
    result = search(model, mctsplan.uct(**rules, depth=3), 100_000, **arguments)
    assert result.q_values == pytest.approx(soft_q_values(model, 3, 0.5), abs=0.04)
    assert result.visits.sum() == 100_000


def test_cold_ments_gives_the_minimax_values_of_tic_tac_toe():
    game = TicTacToe()
    planner = Planner(game, f"{MENTS}:ments:temperature=0.001,epsilon=1", seed=0)
    planner.advance(0)  # only the centre answers a corner
    result = planner.plan(Budget(simulations=300_000))
    assert result.q_values == pytest.approx([-1 + (action == 4) for action in result.actions], abs=0.05)


@quick
@given(seeds)
def test_the_max_backup_in_a_graph_with_cycles_gives_the_optimal_values(seed):
    model = CertainTable(seed, states=5)
    result = search(model, "uct:backup=max,transpositions=true,selection=even,depth=6", 30_000)
    assert result.q_values == pytest.approx(model.q_values(6)[0], abs=0.05)


def test_a_backup_can_value_edges_in_its_own_way():
    class Worst(Backup):
        def edge_value(self, node, edge, target):
            return target if edge.visits == 1 else min(edge.q, target)

    model = CompiledTable(1)
    result = search(model, mctsplan.uct(selection="even", backup=Worst(), depth=1), 200)
    assert result.q_values == pytest.approx(model.rewards[0, ..., 0].min(axis=1))


@compiled
class Bandit:
    action_space = spaces.Discrete(3)

    def __init__(self, scale=1.0):
        self.chances, self.scale = np.array([0.3, 0.6, 0.5]), scale

    def initial_state(self, rng):
        return State(over=False)

    def step(self, state, action, rng):
        return self.scale * (rng.random() < self.chances[action]), True


@pytest.mark.parametrize("scale", [1.0, 1e6])
def test_thompson_sampling_pulls_a_worse_arm_about_as_often_as_lai_and_robbins_say(scale):
    visits = np.array(
        [search(Bandit(scale), f"{THOMPSON}:thompson", 20_000, seed).visits for seed in range(20)]
    )
    worse, best = np.array([0.3, 0.5]), 0.6
    divergence = worse * np.log(worse / best) + (1 - worse) * np.log((1 - worse) / (1 - best))
    ratio = visits.mean(axis=0)[[0, 2]] / (math.log(20_000) / divergence)
    assert (visits.argmax(axis=1) == 1).all()
    assert ((ratio > 0.3) & (ratio < 2)).all()


@pytest.mark.parametrize(
    ("option", "arguments"),
    [("", {}), (",transpositions=true", {}), (",solver=true", {}), ("", {"workers": 2, "parallel": "tree"})],
)
def test_thompson_sampling_finds_the_only_answer_to_a_corner(option, arguments):
    planner = Planner(TicTacToe(), f"uct:selection={THOMPSON}:Thompson{option}", seed=0, **arguments)
    planner.advance(0)
    assert planner.plan(Budget(simulations=20_000)).action == 4


def test_a_python_rule_uses_several_workers_through_processes():
    assert search(TicTacToe(), mctsplan.uct(selection=PythonUcb()), 400, workers=2).visits.sum() == 400


def test_a_change_to_a_rules_attribute_counts_from_the_next_decision():
    rule = runpy.run_path(THOMPSON)["Thompson"](100.0)
    planner = Planner(Bandit(), mctsplan.uct(selection=rule, reuse=False), seed=0)
    wide = planner.plan(Budget(simulations=3_000))
    rule.spread = 0.5
    narrow = planner.plan(Budget(simulations=3_000))
    assert narrow.visits[0] < wide.visits[0] / 3
    assert (wide.algorithm, narrow.algorithm) == tuple(
        f"uct:selection=Thompson(spread={spread}),reuse=false" for spread in (100.0, 0.5)
    )


@pytest.mark.parametrize(
    "text",
    [f"{MENTS}:ments", f"{MENTS}:SoftmaxBackup:temperature=2", f"dpw:selection={THOMPSON}:Thompson,depth=3"],
)
def test_an_algorithm_from_a_file_keeps_its_text(text):
    algorithm = as_algorithm(text)
    assert str(algorithm) == str(pickle.loads(cloudpickle.dumps(algorithm))) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MENTS, "names a file but no"),
        (f"{MENTS}:mants", "ments"),
        (f"{MENTS}:ments:heat=1", "temperature"),
        (f"{MENTS}:soft_maximum", "missing a required argument"),
        (f"{MENTS}:math", "not an algorithm"),
        (f"uct:selection={MENTS}:E2W:epsilon=1", "passes an argument"),
        (f"uct:selection={MENTS}:SoftmaxBackup", "Give a mctsplan.Selection"),
        (f"uct:selection={THOMPSON}:Thompson,backup=bellman", "needs sampled returns"),
    ],
)
def test_a_wrong_text_is_explained(text, words):
    with pytest.raises(SettingError, match=words):
        as_algorithm(text)


def rule_with(base=PythonUcb, **members):
    return type("Mine", (base,), members)()


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (rule_with(Selection), "Mine has no score"),
        (rule_with(edge_statistics=("wins",)), "initial number"),
        (rule_with(edge_statistics={"visits": 0}), "none of action, visits"),
        (rule_with(node_value=len), "would never be called"),
        (rule_with(needs="prior"), "tuple of names"),
        (rule_with(needs=("determinstic",)), "deterministic"),
        (rule_with(needs=("tree",)), "needs a tree"),
        (lambda node, edge, rng: 0, "Give a mctsplan.Selection"),
    ],
)
def test_a_wrong_declaration_is_explained(rule, words):
    with pytest.raises(SettingError, match=words):
        mctsplan.uct(selection=rule, transpositions=True)


@pytest.mark.parametrize(
    ("problem", "algorithm", "words"),
    [
        (Bandit(), mctsplan.uct(selection=rule_with(needs=("deterministic",))), "Mine needs a deterministic"),
        (Tiger(), mctsplan.pomcp(selection=rule_with(needs=("fully_observed",))), "fully observed"),
        (Walker(), mctsplan.dpw(selection=rule_with(scores_untried=True)), "can be listed"),
        (CompiledTable(), mctsplan.open_loop(selection="puct"), "same legal actions"),
        (TableGame(players=2), f"{MENTS}:ments", "declares no stake"),
    ],
)
def test_a_rule_is_refused_with_the_trait_that_is_lacking(problem, algorithm, words):
    with pytest.raises(ProblemError, match=words):
        Planner(problem, algorithm)


def test_a_backup_with_a_misspelt_method_is_refused():
    with pytest.raises(SettingError, match="neither edge_value nor node_value"):
        mctsplan.uct(backup=rule_with(Backup, nodevalue=len))


def test_a_python_rule_cannot_share_a_tree():
    with pytest.raises(SettingError, match="needs compiled rules"):
        Planner(TicTacToe(), mctsplan.uct(selection=PythonUcb()), workers=2, parallel="tree")


def assigns(self, node, edge, rng):
    edge.value = 1.0
    return 0.0


@pytest.mark.parametrize("mark", [compiled, lambda cls: cls], ids=["compiled", "python"])
@pytest.mark.parametrize(
    ("score", "words"),
    [
        (lambda self, node, edge, rng: edge.wins, "declare it: edge_statistics"),
        (lambda self, node, edge, rng: edge.prior, "scores_untried = True"),
        (assigns, "only the statistics that it declares"),
        (lambda self, node, edge, rng: math.nan, "score was NaN"),
    ],
)
def test_a_mistake_in_a_rule_is_explained(mark, score, words):
    rule = mark(type("Mine", (Selection,), {"score": score}))()
    with pytest.raises((ProblemError, AttributeError), match=words):
        search(Bandit(), mctsplan.uct(selection=rule))


def test_a_python_rule_must_answer_with_a_finite_number():
    with pytest.raises(ProblemError, match=r"Mine\.score returned None"):
        search(Bandit(), mctsplan.uct(selection=rule_with(score=lambda *_: None)))
    with pytest.raises(ProblemError, match="backup rule gave a value that is NaN or infinite"):
        search(Bandit(), mctsplan.uct(backup=rule_with(Backup, edge_value=lambda *_: math.inf)))


def test_an_edge_is_chosen_even_if_all_score_minus_infinity():
    result = search(Bandit(), mctsplan.uct(selection=rule_with(score=lambda *_: -math.inf)), 50)
    assert result.visits.sum() == 50
