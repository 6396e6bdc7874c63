"""EA-DD: an LSTM that is told of its neighbours, and of obstacles' distance and direction."""

import numpy as np

from banksman.ml.forecasters.floors.layers import Array, Layers
from banksman.ml.forecasters.floors.scene import AXIS, CENTRE, HALF_SIZE, Scene
from banksman.ml.forecasters.settings import EaDdSettings

_CELL_M = 1.0
_CELL_CENTRES_M = np.arange(-2, 5, dtype=np.float32), np.arange(-3, 4, dtype=np.float32)
_NEIGHBOUR_STATE = 8


def ea_dd(net: Layers, scene: Scene, settings: EaDdSettings) -> tuple[Array, Array]:
    """The path [tracks, horizons, 2], and each point's log σx, log σy and raw ρ (Eq. 8).

    Each forecast step is fed back as the next input. Meanwhile neighbours keep their last pace.
    """
    width, observed = settings.width, settings.history_steps - 1
    steps = scene.own[:, 1:] - scene.own[:, :-1]
    their_steps = scene.others[:, :, 1:] - scene.others[:, :, :-1]
    place = net.two_deep(
        "place", net.join(scene.place, scene.is_machine[:, None]), width, width // 4
    )
    state = their_state = None
    points, spreads = [], []
    for now in range(observed + settings.horizon_steps - 1):
        if now < observed:
            at, step, known = scene.own[:, now + 1], steps[:, now], scene.known[:, now, None]
            others, their_step = scene.others[:, :, now + 1], their_steps[:, :, now]
            if settings.pooling == "social":
                told = net.join(3 * their_step, scene.is_person[..., None])
                their_state = net.lstm("neighbour", told, their_state, _NEIGHBOUR_STATE)
        else:
            others = others + their_step
        inputs = [net.embed("motion", net.join(3 * step, at / 3, known), width // 2), place]
        if settings.pooling != "none":
            held = scene.is_there[..., None] * (their_state[0] if their_state else 1)
            inputs.append(net.embed("pooled", _pooled(net, others - at[:, None], held), width // 2))
        if settings.obstacles != "none":
            inputs.append(net.embed("obstacles", _obstacles(net, scene, at, settings), width // 2))
        state = net.lstm("walker", net.join(*inputs), state, width)
        if now >= observed - 1:
            step = step + net.dense("step", state[0], 2, 0.1) / 3
            at = at + step
            points.append(at)
            spreads.append(net.dense("spread", state[0], 3, 0.1))
    return net.xp.stack(points, axis=1), net.xp.stack(spreads, axis=1)


def _pooled(net: Layers, offsets: Array, held: Array) -> Array:
    """Eqs. 10 and 11. A neighbour is shared among the four nearest cells, so nothing jumps."""
    ahead, aside = (
        net.on.relu(1 - abs(offsets[..., axis, None] - net.xp.asarray(centres)) / _CELL_M)
        for axis, centres in enumerate(_CELL_CENTRES_M)
    )
    cells = (ahead[..., None] * aside[..., None, :]).reshape(*offsets.shape[:2], -1)
    return (cells.swapaxes(1, 2) @ held).reshape(len(held), -1)


def _obstacles(net: Layers, scene: Scene, at: Array, settings: EaDdSettings) -> Array:
    """Eqs. 12 and 13, to each obstacle's centre as in the paper and to its nearest edge too."""
    xp, boxes = net.xp, scene.boxes
    axis = boxes[:, :, AXIS]
    axes = xp.stack([axis, net.join(-axis[..., 1:], axis[..., :1])], axis=2)
    from_centre = at[:, None] - boxes[:, :, CENTRE]
    local = (axes * from_centre[:, :, None]).sum(-1)
    beyond = local - xp.clip(local, -boxes[:, :, HALF_SIZE], boxes[:, :, HALF_SIZE])
    offsets = xp.stack([from_centre, (axes * beyond[..., None]).sum(2)], axis=2)
    distance_m = xp.sqrt((offsets * offsets).sum(-1)[..., None] + 1e-4)
    told = []
    if settings.obstacles != "direction":
        told += [xp.tanh(distance_m / 4), xp.exp(-distance_m)]
    if settings.obstacles != "distance":
        told.append(offsets / distance_m)
    return (net.join(*told) * scene.box_is_there[..., None, None]).reshape(len(at), -1)
