"""The three scales at which the notebooks run. One name selects every setting."""

from dataclasses import dataclass, field, replace

from rdmtrack.detect.cvae import CvaeRecipe
from rdmtrack.detect.hybrid import HybridRecipe
from rdmtrack.detect.learned import UNetRecipe
from rdmtrack.simulate.physical import Radar


@dataclass(frozen=True)
class Profile:
    """The defaults are the standard profile's."""

    shipped: bool = True  # whether the shipped weights serve it
    radar: Radar = Radar()
    unet: UNetRecipe = field(default_factory=UNetRecipe)
    cvae: CvaeRecipe = field(default_factory=CvaeRecipe)
    hybrid: HybridRecipe = field(default_factory=HybridRecipe)
    hybrid_cvae: CvaeRecipe = CvaeRecipe(
        maps=2400, sources=("random",) * 4 + ("gaussian",), steps=12_000
    )
    calibration_maps: int = 10  # of each clutter, to set the UNet's thresholds
    benchmark_maps: int = 60  # of each clutter
    unet_maps: int = 20  # of those, how many the UNets meet
    protocol_maps: int = 12  # drawn from the four test fits
    error_maps: int = 40  # held out from the CVAE
    components: int = 20  # in the look-up table
    rows_per_decade: int = 12
    samples: int = 1_000_000  # in each Monte Carlo check of a mixture
    filter_runs: int = 1000  # in the comparison of filters
    scene: tuple[float, int, int] = (120.0, 512, 256)  # seconds, rows and columns
    seeds: int = 5  # of each scenario, in Table I
    tuning_seeds: int = 3
    cost_stages: int = 5  # rows of Table II
    own_rounds: int = 6  # of training on a user's radar


STANDARD = Profile()
PROFILES = {
    "standard": STANDARD,
    "smoke": Profile(
        shipped=False,
        radar=Radar(256, 128),
        unet=replace(STANDARD.unet, rounds=3, steps=24, patches=((32, 8),), learning_rate=3e-3),
        cvae=replace(STANDARD.cvae, maps=20, steps=200, batch=64),
        hybrid=HybridRecipe(maps=60, steps=200, batch=128),
        hybrid_cvae=replace(STANDARD.hybrid_cvae, maps=40, steps=200, batch=64),
        calibration_maps=1,
        benchmark_maps=2,
        unet_maps=2,
        protocol_maps=2,
        error_maps=2,
        components=5,
        rows_per_decade=2,
        samples=20_000,
        filter_runs=10,
        scene=(8.0, 128, 64),
        own_rounds=1,
        cost_stages=1,
        seeds=2,
        tuning_seeds=1,
    ),
    "paper": Profile(
        shipped=False,
        unet=UNetRecipe(  # 8,000 maps an epoch, each worth 32 patches of 256 x 256
            whitened=False,
            doubling=True,
            balance=1.0,
            subcell=False,
            sources=("fitted",) * 4,
            rounds=2000,
            epochs=22,
            mined=False,
            patches=((256, 2),),
            steps=64,
            learning_rate=3e-4,
        ),
        protocol_maps=400,
        scene=(120.0, 2048, 1024),
    ),
}
