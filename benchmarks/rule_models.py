"""Optimisation problems as a user would first write them: the rules, and no hint for the search."""

import numpy as np
from gymnasium import spaces

from mctsplan import State, compiled


class Ordering:
    """An action is an item that has not been used."""

    def legal_actions(self, state, out):
        count = 0
        for item in range(len(state.used)):
            if not state.used[item]:
                out[count] = item
                count += 1
        return count


@compiled
class FlowShop(Ordering):
    """Pick the next job. The makespan is paid as it grows, or all `at_end`."""

    def __init__(self, times, at_end=False):
        self.times, self.at_end, self.action_space = times, at_end, spaces.Discrete(len(times))

    def initial_state(self, rng):
        jobs, machines = self.times.shape
        return State(used=np.zeros(jobs, bool), free=np.zeros(machines, np.int64), count=0)

    def step(self, state, action):
        before, time = state.free[-1], 0
        for machine in range(len(state.free)):
            time = max(time, state.free[machine]) + self.times[action, machine]
            state.free[machine] = time
        state.used[action] = True
        state.count += 1
        done = state.count == len(state.used)
        return float(-time * done if self.at_end else before - time), done


@compiled
class Tour(Ordering):
    """Pick the next city."""

    def __init__(self, distances):
        self.distances, self.action_space = distances, spaces.Discrete(len(distances))

    def initial_state(self, rng):
        return State(used=np.arange(len(self.distances)) == 0, city=0, count=1)

    def step(self, state, action):
        length = self.distances[state.city, action]
        state.used[action], state.city = True, action
        state.count += 1
        done = state.count == len(state.used)
        return -float(length + done * self.distances[action, 0]), done


@compiled
class JobShop:
    """Pick the job whose next operation is scheduled, as early as its machine's last one allows."""

    def __init__(self, machines, times):
        self.machines, self.times, self.action_space = machines, times, spaces.Discrete(len(times))

    def initial_state(self, rng):
        jobs, machines = (np.zeros(size, np.int64) for size in self.times.shape)
        return State(stage=jobs, ready=jobs.copy(), free=machines, count=0, makespan=0)

    def legal_actions(self, state, out):
        count = 0
        for job in range(len(state.stage)):
            if state.stage[job] < len(state.free):
                out[count] = job
                count += 1
        return count

    def step(self, state, action):
        stage, before = state.stage[action], state.makespan
        machine = self.machines[action, stage]
        end = max(state.ready[action], state.free[machine]) + self.times[action, stage]
        state.ready[action] = state.free[machine] = end
        state.stage[action] += 1
        state.count, state.makespan = state.count + 1, max(before, end)
        return float(before - state.makespan), state.count == self.times.size


@compiled
class Knapsack:
    """Leave or take each item in turn, under several capacities."""

    action_space = spaces.Discrete(2)

    def __init__(self, values, weights, capacities):
        self.values, self.weights, self.capacities = values, weights, capacities

    def initial_state(self, rng):
        return State(item=0, room=self.capacities.copy())

    def legal_actions(self, state, out):
        out[0], out[1] = 0, 1
        for kind in range(len(state.room)):
            if self.weights[state.item, kind] > state.room[kind]:
                return 1
        return 2

    def step(self, state, action):
        for kind in range(len(state.room)):
            state.room[kind] -= action * self.weights[state.item, kind]
        state.item += 1
        return float(action * self.values[state.item - 1]), state.item == len(self.values)


@compiled
class BinPacking(Ordering):
    """Pick the next item, which goes into the first bin that has room. Each bin costs 1."""

    def __init__(self, sizes, capacity):
        self.sizes, self.capacity, self.action_space = sizes, capacity, spaces.Discrete(len(sizes))

    def initial_state(self, rng):
        return State(used=np.zeros(len(self.sizes), bool), loads=np.zeros_like(self.sizes), count=0)

    def step(self, state, action):
        place = 0
        while state.loads[place] + self.sizes[action] > self.capacity:
            place += 1
        is_new = state.loads[place] == 0
        state.loads[place] += self.sizes[action]
        state.used[action] = True
        state.count += 1
        return -1.0 * is_new, state.count == len(self.sizes)


@compiled
class Colouring:
    """Give each vertex in turn a colour that no neighbour has, and at most one new one. Each costs 1."""

    def __init__(self, edges):
        self.edges, self.action_space = edges, spaces.Discrete(len(edges))

    def initial_state(self, rng):
        return State(colours=np.zeros(len(self.edges), np.int16), vertex=0, count=0)

    def legal_actions(self, state, out):
        taken, count = 0, 0
        for other in range(state.vertex):
            taken |= int(self.edges[state.vertex, other]) << int(state.colours[other])
        for colour in range(state.count + 1):
            if not taken >> colour & 1:
                out[count] = colour
                count += 1
        return count

    def step(self, state, action):
        is_new = action == state.count
        state.colours[state.vertex] = action
        state.vertex, state.count = state.vertex + 1, state.count + is_new
        return -1.0 * is_new, state.vertex == len(self.edges)


@compiled
class SameGame:
    """Remove a group of n tiles for (n − 2)². An action is a tile with its like above it or to its right."""

    def __init__(self, board):
        self.board, self.action_space = board, spaces.Discrete(board.size)

    def initial_state(self, rng):
        return State(board=self.board.copy())

    def is_paired(self, board, x, y):
        size, colour = len(board), board[x, y]
        is_above = y + 1 < size and board[x, y + 1] == colour
        return colour > 0 and (is_above or (x + 1 < size and board[x + 1, y] == colour))

    def legal_actions(self, state, out):
        count, size = 0, len(state.board)
        for x in range(size):
            for y in range(size):
                if self.is_paired(state.board, x, y):
                    out[count] = x * size + y
                    count += 1
        return count

    def clear(self, board, action):
        size = len(board)
        colour, queue = board[action // size, action % size], np.full(board.size, action)
        board[action // size, action % size] = 0
        done, count = 0, 1
        while done < count:
            x, y = queue[done] // size, queue[done] % size
            done += 1
            for u, v in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
                if 0 <= u < size and 0 <= v < size and board[u, v] == colour:
                    board[u, v], queue[count] = 0, u * size + v
                    count += 1
        return count

    def step(self, state, action):
        board, size, column = state.board, len(state.board), 0
        count = self.clear(board, action)
        for x in range(size):
            height = 0
            for y in range(size):
                colour, board[x, y] = board[x, y], 0
                if colour:
                    board[column, height] = colour
                    height += 1
            column += height > 0
        for x in range(size):
            for y in range(size):
                if self.is_paired(board, x, y):
                    return (count - 2.0) ** 2, False
        return (count - 2.0) ** 2, True
