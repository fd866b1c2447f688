"""Training, tiling and weights."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from scipy.interpolate import make_interp_spline
from scipy.stats import qmc
from torch.nn import functional

from rdmtrack import Radar, detect_frames, fit_sensor_model, simulate_map, train_detector
from rdmtrack.detect import layers
from rdmtrack.detect.cvae import SOBOL, CvaeRecipe
from rdmtrack.detect.learned import UNetRecipe
from rdmtrack.detect.peaks import Calibrated, find_peaks
from rdmtrack.detect.pipeline import load_detector
from rdmtrack.detect.small_training import train_cvae
from rdmtrack.detect.stap import stap
from rdmtrack.detect.training import TARGET_SHARE, cross_entropy, train_unet
from rdmtrack.detect.unet import tiles
from rdmtrack.detect.weights import SHIPPED, load_weights
from rdmtrack.evaluate.roc import match
from rdmtrack.study.examples import training_round
from rdmtrack.study.models import training_hours
from rdmtrack.study.profiles import PROFILES


def test_equation_3_equals_torchs_weighted_cross_entropy():
    logits, y = torch.linspace(-5, 5, 50), torch.arange(50) % 7 == 0
    weight = torch.where(y, 1 / TARGET_SHARE, 1 / (1 - TARGET_SHARE))
    theirs = torch.nn.BCEWithLogitsLoss(weight, reduction="sum")(logits, y.float())
    assert cross_entropy(logits[y], logits[~y], 1.0).item() == pytest.approx(
        theirs.item(), rel=1e-5
    )


def test_tile_seams_do_not_show():
    detector = load_detector(SHIPPED / "unet.safetensors", "cpu")
    planes = detector.recipe.planes(stap(simulate_map(0, Radar(256, 256), count=30)[0]))
    whole, tiled = next(tiles(detector.network, planes))[2], torch.empty(256, 256)
    for top, left, logits, _ in tiles(detector.network, planes, size=128):
        tiled[top : top + 128, left : left + 128] = logits
    for axis in (0, 1):  # the step across the seam, against the steps between other lines
        steps = tiled.diff(dim=axis).abs().mean(1 - axis)
        assert steps[127] < steps[1::2].quantile(0.99)
    found, wanted = (find_peaks(x.numpy(), detector.threshold(1e-6)) for x in (tiled, whole))
    hits = match(found, np.zeros(len(found)), wanted, whole.shape)  # a near tie may move one cell
    assert len(found) == len(wanted) > 15 and (hits >= 0).all()


def test_interrupted_training_ends_with_the_same_weights(tmp_path):
    recipe = UNetRecipe(sources=("gaussian",), rounds=2, steps=2, patches=((32, 2),))
    data = partial(training_round, recipe, Radar(64, 64))
    straight, _ = train_unet(recipe, data, tmp_path / "a")
    with pytest.raises(ZeroDivisionError):
        train_unet(recipe, lambda turn: 1 / 0 if turn else data(turn), tmp_path / "b")
    resumed, losses = train_unet(recipe, data, tmp_path / "b")
    assert len(losses) == 2
    assert all(map(torch.equal, straight.parameters(), resumed.parameters()))


def test_the_paper_profile_takes_two_training_steps(tmp_path):
    recipe = PROFILES["paper"].unet
    assert recipe.rounds * len(recipe.sources) == 8000 and recipe.epochs == 22
    assert recipe.doubling and not recipe.whitened
    assert training_hours(replace(recipe, patches=((64, 1),)), Radar(128, 128), tmp_path) > 0.1


def test_cvae_learns_a_known_spread():
    rng = np.random.default_rng(0)
    x, endo = rng.random((4000, 2), np.float32), np.arange(4000) % 2 == 0
    sigma = (0.3 + x[:, :1]) * np.where(endo, 3.0, 1.0)[:, None]
    r = (sigma * rng.normal(size=(4000, 3))).astype(np.float32)
    twins = train_cvae(CvaeRecipe(steps=400), x, r, endo)
    assert np.abs(twins.sample(x[:200], endo[:200]).std(0) / sigma[:200] - 1).mean() < 0.12


@pytest.mark.parametrize("convert", [torch.Tensor.numpy, torch.Tensor.clone])
def test_layers_equal_torchs(convert):
    torch.manual_seed(0)
    x, w, b = 40 * torch.randn(9, 5), torch.randn(5, 5), torch.randn(5)
    named = {"a.weight": w, "a.bias": b, "n.weight": w[0], "n.bias": b}
    weights = {name: convert(value) for name, value in named.items()}
    for ours, theirs in [
        (layers.linear(weights, "a", convert(x)), functional.linear(x, w, b)),
        (layers.normalise(weights, "n", convert(x)), functional.layer_norm(x, [5], w[0], b)),
        (layers.silu(convert(x)), functional.silu(x)),
        (layers.softplus(convert(x)), functional.softplus(x)),
    ]:
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=2e-5)


def test_the_shipped_draws_are_the_sobol_sequence():
    assert np.array_equal(SOBOL, 128 * qmc.Sobol(16, scramble=False).random(128))


@pytest.mark.parametrize("rate", [1e-9, 1e-6, 3e-5, 1e-4, 1e-2])
def test_thresholds_are_linear_in_log_rate(rate):
    known = Calibrated(calibration=[(1e-3, -4.0), (1e-4, 0.5), (1e-6, 3.0)])
    line = make_interp_spline(np.log([1e-6, 1e-4, 1e-3]), [3.0, 0.5, -4.0], k=1)
    assert known.threshold(rate) == pytest.approx(line(np.log(rate)))


def test_shipped_weights_are_small_and_carry_their_recipe():
    files = list(SHIPPED.glob("*.safetensors"))
    assert len(files) == 5 and sum(path.stat().st_size for path in files) < 5e6
    for path in files:
        assert load_weights(path, "unet", "hybrid", "cvae")[1]["recipe"]["seed"] == 0


def test_weights_trained_on_a_real_recording_find_injected_targets(recording, tmp_path):
    model = fit_sensor_model(recording)
    train_detector(model, tmp_path, rounds=1, steps=8)
    frame, truth = model.draw(1, count=6, snr_db=30)
    found = detect_frames(frame, weights=tmp_path)[0]["range"].to_numpy()
    apart = np.abs(found[:, None] - frame.coordinates(truth.cells)[:, 0]).min(0) / frame.cell[0]
    assert (apart[~truth.endo] < 1).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": SHIPPED / "mixtures.npz"}, "not readable as safetensors"),
        ({"weights": SHIPPED / "unet.safetensors", "detector": "hybrid"}, "not rdmtrack hybrid"),
        ({"device": "abacus"}, "not usable"),
        ({"false_alarm_rate": 2}, "chance for each cell"),
    ],
)
def test_wrong_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        detect_frames([], **options)
