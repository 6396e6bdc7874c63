"""TrajGATFormer: a transformer on a track, with graph attention over the people around it."""

from banksman.ml.forecasters.floors.layers import Array, Layers
from banksman.ml.forecasters.floors.scene import Scene
from banksman.ml.forecasters.settings import TransformerSettings

_LEAK = 0.2
_MOST_MACHINE_M = 10.0


def trajgatformer(
    net: Layers, scene: Scene, settings: TransformerSettings, sees_machines: bool = False
) -> tuple[Array, Array]:
    """The path [tracks, horizons, 2], and each point's log σx, log σy and raw ρ.

    With `sees_machines`, a second encoder reads the machines nearby, and a machine's own track.
    """
    xp, width, heads = net.xp, settings.width, settings.heads
    steps, known = scene.own[:, 1:] - scene.own[:, :-1], scene.known[:, 1:]
    count = len(steps)
    told = net.join(3 * steps, scene.own[:, 1:] / 3, scene.known[:, :-1, None])
    own = net.two_deep("own", told, width, width)
    memory = _encode(net, "worker", own, known, settings)
    is_remembered = known
    if sees_machines:
        is_machine = scene.is_machine[:, None, None]
        machines = _related(net, scene.machines, scene, steps, _MOST_MACHINE_M)
        tracks = xp.concatenate(
            [own[:, None], net.two_deep("machine", machines, width, width)], axis=1
        )
        tracks = tracks.reshape(-1, *own.shape[1:])
        encoded = _encode(net, "obstacle", tracks, xp.ones_like(tracks[..., 0]), settings)
        encoded = encoded.reshape(count, -1, *own.shape[1:])
        memory = memory + is_machine * (encoded[:, 0] - memory)
    memory = memory + _graph_attention(net, own, scene, steps, heads)
    summary = memory[:, -1]
    if sees_machines:  # Eq. 11
        memory = xp.concatenate([memory, encoded[:, 1:].reshape(count, -1, width)], axis=1)
        there = scene.machine_is_there[..., None]
        is_remembered = net.join(known, (there * xp.ones_like(known[:, None])).reshape(count, -1))
        summary = summary + (there * encoded[:, 1:, -1]).sum(1)

    context = net.join(scene.place, 3 * steps.reshape(count, -1))
    summary = summary + net.two_deep("context", context, 2 * width, width)
    # All horizons are decoded in one pass, which is a twelfth of the work of one at a time.
    ahead = summary[:, None] + net.table("horizons", (settings.horizon_steps, width), 0.5)
    for layer in range(settings.layers):
        name, seen = f"decoder{layer}", net.on.normalise(ahead)
        ahead = ahead + net.attend(f"{name}.self", seen, seen, xp.ones_like(seen[..., 0]), heads)
        asking = net.on.normalise(ahead)
        ahead = ahead + net.attend(f"{name}.memory", asking, memory, is_remembered, heads)
        ahead = ahead + net.two_deep(name, net.on.normalise(ahead), 2 * width, width, 0.5)
    ahead = net.on.normalise(ahead)
    moves = steps[:, -1:] + net.dense("step", ahead, 2, 0.1) / 3
    return xp.cumsum(moves, axis=1), net.dense("spread", ahead, 3, 0.1)


def _encode(
    net: Layers, name: str, tokens: Array, known: Array, settings: TransformerSettings
) -> Array:
    width = settings.width
    tokens = tokens + net.table("times", tuple(tokens.shape[1:]), 0.5)
    for layer in range(settings.layers):
        seen = net.on.normalise(tokens)
        tokens = tokens + net.attend(f"{name}{layer}.self", seen, seen, known, settings.heads)
        seen = net.on.normalise(tokens)
        tokens = tokens + net.two_deep(f"{name}{layer}", seen, 2 * width, width, 0.5)
    return net.on.normalise(tokens)


def _related(net: Layers, others: Array, scene: Scene, steps: Array, scale_m: float) -> Array:
    """[tracks, others, steps, features]: where each was from the walker, and how both moved."""
    offsets = others[:, :, 1:] - scene.own[:, None, 1:]
    their_steps = others[:, :, 1:] - others[:, :, :-1]
    distance_m = net.xp.sqrt((offsets * offsets).sum(-1)[..., None] + 1e-2)
    nearness = net.xp.exp(-distance_m / scale_m)
    closing = their_steps - steps[:, None]
    return net.join(
        2 * net.xp.tanh(offsets / (2 * scale_m)),
        offsets / distance_m * nearness,
        2 * nearness,
        2 * their_steps,
        4 * closing * nearness,
    )


def _graph_attention(net: Layers, own: Array, scene: Scene, steps: Array, heads: int) -> Array:
    """Eqs. 4 to 6 at each step. The walker is a node too, so that there is always one to heed."""
    xp, (count, times, width) = net.xp, own.shape
    others = net.embed("neighbour", _related(net, scene.others, scene, steps, 2.0), width)
    nodes = xp.concatenate([own[:, None], others], axis=1).swapaxes(1, 2)
    scores = net.dense("graph.to", nodes, heads) + net.dense("graph.from", own, heads)[:, :, None]
    scores = _LEAK * scores + (1 - _LEAK) * net.on.relu(scores)
    is_there = net.join(xp.ones_like(scene.is_person[:, :1]), scene.is_person)
    mixed = net.weigh(scores.swapaxes(2, 3), is_there[:, None, None]) @ nodes
    return net.embed("graph", mixed.reshape(count, times, -1), width)
