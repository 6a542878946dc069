"""Equivalent encodings of the same choices, to which every default fit must be invariant."""

import riskkit as rk


def rescale_amounts(data, factor):
    frame = data.to_frame()
    amount_columns = frame.filter(regex=r"^[ab]_x").columns
    frame[amount_columns] *= factor
    return rk.Choices.from_frame(frame)


def convert_to_cents(data):
    return rescale_amounts(data, 100)


def convert_to_hundreds(data):
    return rescale_amounts(data, 0.01)


def swap_sides(data):
    frame = data.to_frame()
    frame["choice"] = frame["choice"].map({"A": "B", "B": "A"})
    opposite = {"a": "b", "b": "a"}
    names = {name: opposite[name[0]] + name[1:] for name in frame.filter(regex="^[ab]_")}
    return rk.Choices.from_frame(frame.rename(columns=names))


def shuffle_rows(data):
    return rk.Choices.from_frame(data.to_frame().sample(frac=1, random_state=1))


def reorder_outcomes(data):
    names = {f"a_{kind}{slot}": f"a_{kind}{3 - slot}" for kind in "xp" for slot in (1, 2)}
    return rk.Choices.from_frame(data.to_frame().rename(columns=names))


def split_outcome(data):
    frame = data.to_frame()
    frame["b_p1"] /= 2
    return rk.Choices.from_frame(frame.assign(b_x3=frame["b_x1"], b_p3=frame["b_p1"]))


TRANSFORMATIONS = [
    convert_to_cents,
    convert_to_hundreds,
    swap_sides,
    shuffle_rows,
    reorder_outcomes,
    split_outcome,
]
