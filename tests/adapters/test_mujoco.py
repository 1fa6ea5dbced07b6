"""Whatever part of MuJoCo a step reads or writes, and whatever holds it, simulations match the real steps."""

import threading
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from adapter_checks import ahead, key_after, really, search, simulator_of, started

from mctsplan import SnapshotError
from mctsplan.adapters.python_state.copying import Copier

mujoco = pytest.importorskip("mujoco")

SLED = """<mujoco><option timestep="0.02"/>
<asset><texture name="sky" type="2d" builtin="flat" width="256" height="256"/></asset>
<worldbody><geom type="plane" size="9 9 1" friction="0.1"/>
<body name="sled" pos="0 0 0.099"><joint name="along" type="slide" axis="1 0 0"/><joint type="slide"/>
<geom name="hull" size="0.1" mass="1" friction="0.1"/><site name="nose"/></body></worldbody>
<actuator><motor joint="along" gear="8"/></actuator>
<sensor><velocimeter name="speed" site="nose"/></sensor></mujoco>"""
ACTIONS = [2, 2, 0, 1, 2, 0]


class Sled(gym.Env):
    """It is paid what `read` makes of the thing that `hold` kept, before and after each step."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, hold=lambda m, d: d.qpos, read=np.sum, change=lambda m, action: None):
        self.held, self.read, self.change = None, read, change  # the view comes before its owner
        model = mujoco.MjModel.from_xml_string(SLED)
        self.world = SimpleNamespace(m=model, d=mujoco.MjData(model))
        mujoco.mj_forward(model, self.world.d)
        self.held = hold(model, self.world.d)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.world.d.qpos.copy(), {}

    def step(self, action):
        world, before = self.world, float(self.read(self.held))
        self.change(world.m, action)
        world.d.ctrl[0] = action - 1
        mujoco.mj_step(world.m, world.d, 2)
        return world.d.qpos.copy(), before + 2 * float(self.read(self.held)), False, False, {}


def require_faithful(env):
    simulator = simulator_of(started(env))
    for _ in range(2):
        search(simulator)
        assert ahead(simulator, ACTIONS) == really(env, ACTIONS)
    return simulator


def make_heavier(model, action):
    model.body_mass[1] += action
    model.opt.timestep *= 1 + action / 10


@pytest.mark.parametrize(
    ("hold", "read"),
    [
        (lambda m, d: d.joint("along").qvel, np.sum),
        (lambda m, d: d.geom_xpos[1, ::2], np.sum),
        (lambda m, d: np.broadcast_to(d.subtree_com.T[0], (3, 2)), np.sum),
        (lambda m, d: {"all": [d.sensor("speed").data, d.cvel]}, lambda held: held["all"][0][0]),
        (lambda m, d: d.body("sled"), lambda body: body.xpos[0]),
        (lambda m, d: d.site, lambda site: site("nose").xpos[0]),
        (lambda m, d: d.contact, lambda contacts: contacts.pos.sum()),
        (lambda m, d: d.contact[0], lambda contact: contact.pos[0]),
        (lambda m, d: d.contact.pos[:, 0], np.sum),
        (lambda m, d: d, lambda d: d.efc_force.sum() + d.ncon),
        (lambda m, d: m.opt, lambda options: options.timestep),
        (lambda m, d: m.body("sled").mass, np.sum),
    ],
)
def test_a_view_shows_the_simulated_state(hold, read):
    require_faithful(Sled(hold, read, make_heavier))


@pytest.mark.parametrize(
    "change",
    [
        lambda m, action: setattr(m.opt, "disableactuator", m.opt.disableactuator | (action == 0)),
        lambda m, action: setattr(m.stat, "meaninertia", m.stat.meaninertia * (1 + action)),
        lambda m, action: np.add(m.opt.gravity, action, out=m.opt.gravity),
        lambda m, action: np.add(m.geom("hull").friction, action / 9, out=m.geom("hull").friction),
        lambda m, action: np.add(getattr(m, "dof_" + "damping"), action, out=getattr(m, "dof_" + "damping")),
    ],
)
def test_a_change_of_the_model_in_a_step_is_rewound(change):
    require_faithful(Sled(change=change))


def test_states_that_differ_only_in_the_model_are_told_apart():
    env = Sled(change=lambda m, action: setattr(m.vis.map, "force", action))
    env.world.m.actuator_gear[:] = 0
    env.step = lambda action, step=Sled.step, env=env: (step(env, action), env.world.d.ctrl.fill(0))[0]
    simulator = simulator_of(started(env))
    assert key_after(simulator, [0, 1]) == key_after(simulator, [2, 1]) != key_after(simulator, [1, 2])


def test_a_change_between_decisions_is_followed():
    env = Sled()
    simulator = require_faithful(env)
    for change in (lambda m: make_heavier(m, 2), lambda m: m.tex_data.fill(7)):
        rules = simulator.rules
        change(env.world.m)
        search(simulator)
        assert simulator.rules != rules
        assert ahead(simulator, ACTIONS) == really(env, ACTIONS)
    env.world.m = mujoco.MjModel.from_xml_string(SLED.replace('gear="8"', 'gear="-3"'))
    env.world.d = mujoco.MjData(env.world.m)
    search(simulator)
    assert ahead(simulator, ACTIONS) == really(env, ACTIONS)


def test_a_step_that_changes_a_large_asset_is_refused():
    env = started(Sled(change=lambda m, action: m.tex_data.fill(action + 1)))
    texture = env.world.m.tex_data.copy()
    with pytest.raises(SnapshotError, match="mesh or texture"):
        simulator_of(env)
    assert np.array_equal(env.world.m.tex_data, texture)


def test_a_view_of_a_contact_that_is_gone_is_refused():
    env = started(Sled(lambda m, d: d.contact.pos))
    env.world.d.qpos[1] = 5
    env.step(1)
    with pytest.raises(SnapshotError, match="`held` holds a view of MuJoCo's contacts"):
        simulator_of(env)


def test_a_plain_copy_has_views_of_its_own_data():
    env = Sled(
        lambda m, d: [d.body("sled"), d.joint("along").qpos], lambda held: held[0].xpos[0] + held[1][0]
    )
    twin = Copier(lambda generator: generator).copy(env)
    assert twin.world.d.model is twin.world.m is not env.world.m
    assert really(twin, ACTIONS) == really(env, ACTIONS)


def test_overlapping_searches_leave_the_handler_of_warnings_as_it_was():
    heard, first, second = [], *(simulator_of(started(gym.make("Hopper-v5"))) for _ in range(2))
    begun, entered, left = (threading.Event() for _ in range(3))

    def outlast():
        begun.wait(60)
        with second.isolated():
            entered.set()
            left.wait(60)

    mujoco.set_mju_user_warning(handler := heard.append)
    try:
        (thread := threading.Thread(target=outlast)).start()
        with first.isolated():
            begun.set()
            entered.wait(60)
        Sled().step(np.nan)
        left.set()
        thread.join()
        assert (len(heard), mujoco.get_mju_user_warning()) == (1, handler)
    finally:
        mujoco.set_mju_user_warning(None)
