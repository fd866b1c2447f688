"""Training, tiling and weights."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from rdmtrack import Radar, detect_frames, fit_sensor_model, simulate_map, train_detector
from rdmtrack.detect.cvae import CvaeRecipe, train_cvae
from rdmtrack.detect.learned import UNetRecipe
from rdmtrack.detect.peaks import find_peaks
from rdmtrack.detect.pipeline import load_detector
from rdmtrack.detect.stap import stap
from rdmtrack.detect.training import TARGET_SHARE, cross_entropy, train_unet
from rdmtrack.detect.unet import tiles
from rdmtrack.detect.weights import SHIPPED, load_weights
from rdmtrack.evaluate.roc import match
from rdmtrack.study.models import training_hours
from rdmtrack.study.profiles import PROFILES
from rdmtrack.study.unet_data import training_round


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
    train_unet(recipe, data, tmp_path / "b", lambda turns: turns[:1])
    resumed, losses = train_unet(recipe, data, tmp_path / "b")
    assert len(losses) == 2
    assert all(map(torch.equal, straight.parameters(), resumed.parameters()))


def test_the_paper_profile_takes_two_training_steps(tmp_path):
    recipe = PROFILES["paper"].unet
    assert recipe.rounds * len(recipe.sources) == 8000 and recipe.epochs == 22
    assert recipe.doubling and not recipe.whitened
    assert training_hours(replace(recipe, patches=((64, 1),)), Radar(128, 128), tmp_path) > 0.1


def test_cvae_learns_a_known_spread():
    torch.manual_seed(0)
    x, endo = torch.rand(4000, 2), torch.arange(4000) % 2 == 0
    sigma = (0.3 + x[:, :1]) * torch.where(endo, 3.0, 1.0)[:, None]
    twins = train_cvae(CvaeRecipe(steps=400), x, sigma * torch.randn(4000, 3), endo)
    assert (twins.sample(x[:200], endo[:200]).std(0) / sigma[:200] - 1).abs().mean() < 0.12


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
