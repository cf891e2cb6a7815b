"""Seeded random MDPs, and the files that hold them."""

import itertools
from dataclasses import dataclass

import numpy as np


@dataclass
class Model:
    """A row of `transitions` and an entry of `rewards` for each choice; state s has first[s]:first[s + 1]."""

    transitions: np.ndarray
    rewards: np.ndarray
    first: np.ndarray
    labels: dict

    @property
    def states(self):
        return len(self.first) - 1

    def choices(self, state):
        return range(self.first[state], self.first[state + 1])

    def write_dense(self, path):
        by_state = self.transitions.reshape(self.states, -1, self.states)
        return self._write_npz(path, P=np.ascontiguousarray(by_state.swapaxes(0, 1)))

    def write_sparse(self, path):
        rows, columns = np.nonzero(self.transitions)
        starts = np.searchsorted(rows, np.arange(len(self.rewards) + 1))
        return self._write_npz(path, indptr=starts, indices=columns, data=self.transitions[rows, columns])

    def write_drn(self, path):
        lines = ["@type: MDP", "@parameters", "", "@reward_models", "cost", "@nr_states", str(self.states)]
        lines += ["@nr_choices", str(len(self.rewards)), "@model"]
        for state in range(self.states):
            lines.append(" ".join([f"state {state} [0]", *self._labels_of(state)]))
            for index, choice in enumerate(self.choices(state)):
                lines.append(f"  action a{index} [{self.rewards[choice]}]")
                lines += [
                    f"    {to} : {chance}" for to, chance in enumerate(self.transitions[choice]) if chance
                ]
        path.write_text("\n".join(lines) + "\n")
        return path

    def _labels_of(self, state):
        return ["init"] * (state == 0) + [name for name, members in self.labels.items() if members[state]]

    def _write_npz(self, path, **arrays):
        np.savez(path, R=self.rewards.reshape(self.states, -1), **arrays)
        lines = ["#DECLARATION", " ".join(["init", *self.labels]), "#END"]
        lines += [
            " ".join([str(state), *names])
            for state in range(self.states)
            if (names := self._labels_of(state))
        ]
        path.with_suffix(".lab").write_text("\n".join(lines) + "\n")
        return path


def absorbing(states, most_successors=None, actions=3):
    """Every choice may lead to an absorbing `end` state, and half of those are a `goal`."""
    generator = np.random.default_rng(states)
    end, goal = np.arange(states) % 8 >= 6, np.arange(states) % 8 == 7
    weights = np.zeros((states * actions, states))
    for choice, row in enumerate(weights):
        if end[choice // actions]:
            row[choice // actions] = 1
            continue
        count = generator.integers(1, most_successors) if most_successors else states
        row[generator.choice(states, count, replace=False)] = generator.random(count)
        row[generator.choice(np.flatnonzero(end))] += row.sum() / 2
    transitions = weights / weights.sum(axis=1, keepdims=True)
    first = np.arange(states + 1) * actions
    return Model(transitions, generator.random(len(weights)), first, {"goal": goal, "end": end})


def with_end_components(seed, states=8, leak=1 / 64):
    """Free moves that form loops, slow leaks, a trap and ties: what stops plain value iteration too early."""
    generator = np.random.default_rng(seed)
    trap, goal = states - 2, states - 1
    unit = np.eye(states)
    # Without a trap total rewards are finite; with few free moves, so is their maximum.
    trap_chance, free_chance = (0.03, 0.5, 0)[seed % 3], (0.7, 0.2)[seed % 2]

    def choice(state, may_be_free):
        if may_be_free and generator.random() < free_chance:
            return unit[generator.integers(trap)], 0
        ends = [trap if generator.random() < trap_chance else goal for _ in range(2)]
        gamble = np.array([3, 2, 2, 1]) / 8 @ unit[[*generator.integers(trap, size=2), *ends]]
        speed = generator.choice([1, leak])
        return speed * gamble + (1 - speed) * unit[state], generator.integers(4)

    choices = [
        [choice(state, index > 0) for index in range(generator.integers(1, 4))] for state in range(trap)
    ]
    choices += [[(unit[trap], 0)], [(unit[goal], 0)]]
    rows, rewards = zip(*itertools.chain(*choices), strict=True)
    first = np.cumsum([0, *map(len, choices)])
    return Model(np.array(rows), np.array(rewards, float), first, {"goal": unit[goal] > 0})
