"""Each quantitative claim of both papers, the paper's own value beside ours, and a verdict."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rdmtrack.evaluate.intervals import bootstrap, half_width, with_interval
from rdmtrack.evaluate.roc import Roc
from rdmtrack.study.detection import CFAR, RAW, UNET, Trial, operating_points

YES, PARTLY, NO, UNTESTABLE = "reproduced", "partly", "not reproduced", "not testable"
NEAR = 0.03  # two shares this close agree
METRICS = {
    "TaC": "target_completeness",
    "TrC": "track_completeness",
    "TaP": "target_purity",
    "TrP": "track_purity",
    "LE (m)": "localisation_error",
    "GOSPA (m)": "gospa",
}

# Paper 1's own numbers.
THEIR_POINTS = {
    "TPR at FPR 0.05": {UNET: 1.0, CFAR: 0.8889},
    "TPR at FPR 1e-6": {UNET: 0.86, CFAR: 0.76},
    "precision at recall 0.8125": {UNET: 0.963, CFAR: 0.0354},
}
THEIR_TABLE_1 = pd.DataFrame(
    {
        ("constant-velocity", "ML-Filter"): [0.5075, 1, 0.9639, 1, 7],
        ("constant-velocity", "Baseline-Filter"): [0.5127, 1, 0.9428, 0.995, 114],
        ("move-stop-move", "ML-Filter"): [0.9482, 1, 0.9050, 0.9816, 10.1],
        ("move-stop-move", "Baseline-Filter"): [0.9848, 0.6476, 0.8756, 0.9685, 140.3],
    },
    [*METRICS][:5],
).T
THEIR_TABLE_2 = {
    "UNet (the paper's)": [6.921, 99.0, 0.54, 761],
    "CVAE (the paper's)": [1.569, 0.164, 0.095, 0.00232],
}


class Claim(NamedTuple):
    """One row of the claims table."""

    claim: str
    paper: str
    ours: str
    figure: str
    verdict: str
    reason: str


def metric_table(scores: pd.DataFrame, systems: list[str]) -> pd.DataFrame:
    """Means over seeds with 95% intervals, for each scenario and each of these systems."""
    groups = scores.groupby(["scenario", "system"])
    columns = {
        short: groups[name].agg(with_interval, digits=1 if "(m)" in short else 3)
        for short, name in METRICS.items()
    }
    return pd.DataFrame(columns).reindex(systems, level="system")


def table_1(scores: pd.DataFrame, systems: list[str]) -> pd.DataFrame:
    """Ours, with the paper's rows beneath each scenario's."""
    theirs = THEIR_TABLE_1.map("{:g}".format).rename(index="{} (the paper's)".format, level=1)
    table = pd.concat([metric_table(scores, systems), theirs]).fillna("")
    return table.sort_index(level=0, sort_remaining=False).rename_axis(["scenario", "system"])


def _span(value: float, low: float, high: float) -> str:
    return f"{value:.3g} ({low:.3g} to {high:.3g})"


def _recall_at(curve: Roc, precision: float) -> float:
    thresholds = np.sort(curve.hits)
    return float(curve.recall(thresholds[np.argmax(curve.precision(thresholds) >= precision)]))


def detection_claims(protocol: Trial, gaussian: Trial) -> Iterator[Claim]:
    """Section V-B, counted by pixel on maps drawn from the fitted sensor model."""
    points, curves = operating_points(protocol), protocol.curves("pixel")
    for point, theirs in THEIR_POINTS.items():
        figure = "p1_fig05_roc" if "TPR" in point else "p1_fig06_precision_recall"
        ahead = points["ours"][point, UNET] > points["ours"][point, CFAR]
        for name, value in theirs.items():
            ours = points.loc[point, name]
            verdict = YES, f"within {NEAR}"
            if abs(ours["ours"] - value) > NEAR:
                order = f"the UNet is {'' if ahead else 'not '}ahead"
                close = abs(ours["ours"] - value) < 5 * NEAR
                size = "another value" if close else "a very different value"
                verdict = PARTLY if ahead and close else NO, f"{size} on our radar; {order}"
            yield Claim(f"{name}: {point}", f"{value:g}", _span(*ours), figure, *verdict)

    ours = bootstrap(
        lambda some: _recall_at(Roc.pool(some), 0.963), protocol.parts[CFAR, "pixel", "all"]
    )
    verdict = (
        (YES, f"within {NEAR}")
        if abs(ours[0] - 0.7) <= NEAR
        else (PARTLY, "another value on our radar")
    )
    yield Claim(
        f"{CFAR}: recall at precision 0.963", "0.7", _span(*ours), "p1_fig07_thresholds", *verdict
    )

    rates = np.geomspace(1e-6, 0.5, 40)
    for name in (UNET, RAW):
        lead = (curves[name].found_at(rates) - curves[CFAR].found_at(rates)).min()
        verdict = (
            (YES, "with whitened input, where the paper's is raw")
            if lead >= 0
            else (NO, "it falls behind")
        )
        if name == RAW:
            verdict = (
                UNTESTABLE,
                "ours trains for minutes, the paper's on 176,000 maps; see the paper profile",
            )
        yield Claim(
            f"{name}: least lead in TPR over CFAR at any FPR",
            "0 or more",
            f"{lead:.3f}",
            "p1_fig05_roc",
            *verdict,
        )

    def alarms(some: list[Roc]) -> float:
        return (
            float(np.mean([curve.false_alarms(30.0) / curve.cells for curve in some])) * 2048 * 1024
        )

    ours = bootstrap(alarms, gaussian.parts[CFAR, "peak", "all"])
    verdict = YES if 0.32 <= ours[0] <= 1.28 else NO, "judged to a factor of 2, in Gaussian clutter"
    yield Claim(
        "CFAR at 30: false alarms a 2048 x 1024 map",
        "0.64",
        _span(*ours),
        "benchmark_roc",
        *verdict,
    )


def tracking_claims(scores: pd.DataFrame, false: pd.Series) -> Iterator[Claim]:
    """Table I, as ML-Filter less Baseline-Filter on the same seeds. `false` counts false alarms."""
    paired = scores.set_index(["system", "scenario", "seed"])
    gaps = paired.loc["ML-Filter"] - paired.loc["Baseline-Filter"]
    for scenario, rows in gaps.groupby("scenario"):
        theirs = (
            THEIR_TABLE_1.loc[scenario, "ML-Filter"]
            - THEIR_TABLE_1.loc[scenario, "Baseline-Filter"]
        )
        for short, value in theirs.items():
            gap, slack = rows[METRICS[short]], abs(value) / 3 if "(m)" in short else NEAR
            if abs(gap.mean() - value) <= slack:
                verdict = YES, f"within {slack:.2g}"
            elif gap.mean() * value > 0 and abs(gap.mean()) > half_width(gap):
                verdict = PARTLY, "the same way, by another amount"
            else:
                verdict = NO, f"off by more than {slack:.2g}, and not clearly the paper's way"
            name = f"{scenario}: {short}, ML-Filter less Baseline-Filter"
            yield Claim(
                name,
                f"{value:.3g}",
                with_interval(gap, 1 if "(m)" in short else 3),
                "p1_table1",
                *verdict,
            )
    verdict = (
        YES if false["cfar"] > 3 * false["unet"] else NO,
        "judged to a factor of 3, at equal true detections",
    )
    ours = f"{false['cfar']:.0f} against {false['unet']:.0f} a scene"
    yield Claim(
        "CFAR makes far more false detections than the UNet",
        "shown, not counted",
        ours,
        "p1_fig08_detections",
        *verdict,
    )


def cost_claims(costs: pd.DataFrame) -> Iterator[Claim]:
    """Table II. Its UNet fits widths that double, though its text says 32 throughout."""
    for stage, theirs in zip(
        ("UNet, doubling widths", "CVAE"), THEIR_TABLE_2.values(), strict=True
    ):
        for (column, ours), value in zip(
            costs.reindex([stage]).iloc[0].items(), theirs, strict=True
        ):
            if "memory" in column or "time" in column:
                verdict = UNTESTABLE, "depends on the machine and on tiling"
            elif 1 / 1.5 < ours / value < 1.5:
                verdict = (
                    PARTLY,
                    "within a factor of 1.5; the paper's layer sizes are unclear",
                )
            else:
                verdict = UNTESTABLE, "the paper gives neither its layer sizes nor what it counted"
            yield Claim(f"{stage}: {column}", f"{value:g}", f"{ours:.3g}", "p1_table2", *verdict)


def mixture_claims(sampled: pd.DataFrame, filters: pd.DataFrame) -> Iterator[Claim]:
    """Paper 2, from the Monte Carlo check and the comparison of filters."""
    sampled = sampled.assign(off=(sampled["sampled"] - sampled["predicted"]).abs())
    for n, figure in ((3, "p2_fig3_three_components"), (5, "p2_fig5_five_components")):
        off = sampled[sampled["components"] == n]["off"]
        ours = f"{off.median():.4f} at the median, {off.max():.3f} at most"
        verdict = YES if off.max() < 0.03 else NO, "judged to a factor of 3, from 1 to 300 mrad"
        yield Claim(
            f"{n} components: sampled KL departs from the table's by",
            "about 0.01",
            ours,
            figure,
            *verdict,
        )
    three = sampled[(sampled["components"] == 3) & (sampled["C"] >= 0.5)]
    ratio = (three["sampled"] / (np.log1p(2 * three["C"] ** 2) / 2)).max()
    verdict = YES if ratio < 0.7 else NO, "the worst case of C from 0.5 to 10"
    yield Claim(
        "Beyond C = 0.5, KL of 3 components over one Gaussian's",
        "much lower",
        f"{ratio:.2f}",
        "p2_fig2_divergence",
        *verdict,
    )
    limits = f"KL {1.5 * 0.2**2:.2f} and {np.log1p(2 * 0.5**2) / 2:.2f} there"
    verdict = UNTESTABLE, "both curves are smooth, and the paper names no limit on KL"
    yield Claim(
        "One Gaussian serves up to C: first-order, and moment-matched",
        "0.2 and 0.5",
        limits,
        "p2_fig2_divergence",
        *verdict,
    )
    yield Claim(
        "A Gaussian's 3 sigma ellipse holds",
        "about 0.99",
        f"{-np.expm1(-4.5):.3f}",
        "p2_fig1_bananas",
        YES,
        "1 - exp(-9 / 2)",
    )
    worst = filters.query("C == 10 and filter == 'EKF'")["range error"].max()
    verdict = YES if worst > 1.2 else NO, "the EKF's worst scan at C = 10"
    yield Claim(
        "A filter's range error over the raw measurement's",
        "can exceed 1",
        f"{worst:.1f}",
        "filters",
        *verdict,
    )
