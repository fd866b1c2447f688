"""Each quantitative claim of both papers, the paper's own value beside ours, and a verdict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rdmtrack.evaluate.intervals import bootstrap, half_width, with_interval
from rdmtrack.evaluate.roc import Roc
from rdmtrack.study.detection import CFAR, RAW, UNET, Trial, operating_points

YES, PARTLY, NO, UNTESTABLE = "reproduced", "partly", "not reproduced", "not testable"
UNCLEAR = "inconclusive"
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
COLUMNS = ["claim", "paper", "ours", "figure", "verdict", "reason"]
Claims = Iterator[tuple[str, ...]]  # rows of those columns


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


def _share_verdict(ours: float, theirs: float, ahead: bool) -> tuple[str, str]:
    if abs(ours - theirs) <= NEAR:
        return YES, f"within {NEAR}"
    close = abs(ours - theirs) < 5 * NEAR
    size, order = "another" if close else "a very different", "ahead" if ahead else "not ahead"
    return PARTLY if ahead and close else NO, f"{size} value on our radar; the UNet is {order}"


def detection_claims(protocol: Trial, gaussian: Trial) -> Claims:
    """Section V-B, counted by pixel on maps drawn from the fitted sensor model."""
    points, curves = operating_points(protocol), protocol.curves("pixel")
    for point, theirs in THEIR_POINTS.items():
        figure = "p1_fig05_roc" if "TPR" in point else "p1_fig06_precision_recall"
        ahead = points["ours"][point, UNET] > points["ours"][point, CFAR]
        for name, value in theirs.items():
            ours = tuple(points.loc[point, name])
            verdict = _share_verdict(ours[0], value, ahead)
            yield f"{name}: {point}", f"{value:g}", _span(*ours), figure, *verdict

    parts = protocol.parts[CFAR, "pixel", "all"]
    ours = bootstrap(lambda some: _recall_at(Roc.pool(some), 0.963), parts)
    verdict = _share_verdict(ours[0], 0.7, _recall_at(curves[UNET], 0.963) > ours[0])
    yield f"{CFAR}: recall at precision 0.963", "0.7", _span(*ours), "p1_fig07_thresholds", *verdict

    rates = np.geomspace(1e-6, 0.5, 40)
    for name in (UNET, RAW):
        lead = (curves[name].found_at(rates) - curves[CFAR].found_at(rates)).min()
        verdict = YES if lead >= 0 else NO, "with input after STAP, where the paper's is raw"
        if name == RAW:
            verdict = UNTESTABLE, "ours trains for minutes, and the paper's on 176,000 maps"
        claim = f"{name}: least lead in TPR over CFAR, at FPRs from 1e-6 to 0.5"
        yield claim, "0 or more", f"{lead:.3f}", "p1_fig05_roc", *verdict

    parts = gaussian.parts[CFAR, "peak", "all"]
    ours = bootstrap(np.mean, [roc.false_alarms(30.0) / roc.cells * 2048 * 1024 for roc in parts])
    verdict = YES if 0.32 <= ours[0] <= 1.28 else NO, "judged to a factor of 2, in Gaussian clutter"
    claim = "CFAR at a threshold of 30: false alarms a 2048 x 1024 map"
    yield claim, "0.64", _span(*ours), "benchmark_roc", *verdict


def paired(scores: pd.DataFrame, system: str, other: str) -> pd.DataFrame:
    """Each metric of one system less another's, on the same scenario and seed."""
    rows = scores.set_index(["system", "scenario", "seed"])
    return rows.loc[system] - rows.loc[other]


def gap_verdict(gap: pd.Series, theirs: float, slack: float) -> tuple[str, str]:
    """Do our differences between two systems, one a seed, bear out the paper's?"""
    off, doubt = abs(gap.mean() - theirs), half_width(gap)
    if gap.mean() * theirs > 0 and abs(gap.mean()) > doubt:
        near = YES, f"within {slack:.2g}, and clearly the same way"
        return near if off <= slack else (PARTLY, "the same way, by another amount")
    if off > max(slack, doubt):
        return NO, f"off by more than {slack:.2g} and our interval, and not clearly the paper's way"
    return UNCLEAR, "near the paper's, but not clearly a change its way"


def tracking_claims(scores: pd.DataFrame, false: pd.Series) -> Claims:
    """Table I, as ML-Filter less Baseline-Filter on the same seeds. `false` counts false alarms."""
    for scenario, rows in paired(scores, "ML-Filter", "Baseline-Filter").groupby("scenario"):
        theirs = THEIR_TABLE_1.loc[scenario]
        for short, value in (theirs.loc["ML-Filter"] - theirs.loc["Baseline-Filter"]).items():
            slack, digits = (abs(value) / 3, 1) if "(m)" in short else (NEAR, 3)
            verdict = gap_verdict(gap := rows[METRICS[short]], value, slack)
            claim = f"{scenario}: change in {short} from Baseline-Filter to ML-Filter"
            yield (
                claim,
                f"{value:.3g}",
                with_interval(gap, digits),
                "p1_table1",
                *verdict,
            )
    claim, figure = "CFAR makes far more false detections than the UNet", "p1_fig08_detections"
    ours = f"{false['cfar']:.0f} against {false['unet']:.0f} a scene"
    rule = "judged to a factor of 3, at equal true detections"
    yield claim, "not counted", ours, figure, YES if false["cfar"] > 3 * false["unet"] else NO, rule


def cost_claims(costs: pd.DataFrame) -> Claims:
    """Table II. Its UNet fits widths that double, though its text says 32 throughout."""
    stages = costs.reindex(["UNet, doubling widths", "CVAE"])
    for (stage, row), theirs in zip(stages.iterrows(), THEIR_TABLE_2.values(), strict=True):
        for (column, ours), value in zip(row.items(), theirs, strict=True):
            if "memory" in column or "time" in column:
                verdict = UNTESTABLE, "depends on the machine and on tiling"
            elif 1 / 1.5 < ours / value < 1.5:
                verdict = PARTLY, "within a factor of 1.5; the paper's layer sizes are unclear"
            else:
                verdict = UNTESTABLE, "the paper gives neither its layer sizes nor what it counted"
            yield f"{stage}: {column}", f"{value:g}", f"{ours:.3g}", "p1_table2", *verdict


def mixture_claims(sampled: pd.DataFrame, filters: pd.DataFrame) -> Claims:
    """Paper 2, from the Monte Carlo check and the comparison of filters."""
    for n, figure in ((3, "p2_fig3_three_components"), (5, "p2_fig5_five_components")):
        off = sampled.query(f"components == {n}").eval("sampled - predicted").abs()
        claim = f"{n} components: sampled KL departs from the table's by"
        ours = f"{off.median():.4f} at the median, {off.max():.3f} at most"
        verdict = YES if off.max() < 0.03 else NO, "judged to a factor of 3, from 1 to 300 mrad"
        yield claim, "about 0.01", ours, figure, *verdict

    three = sampled.query("components == 3 and C >= 0.5")
    claim, figure = "Beyond C = 0.5, KL of 3 components over one Gaussian's", "p2_fig2_divergence"
    ratio = (three["sampled"] / (np.log1p(2 * three["C"] ** 2) / 2)).max()
    verdict = YES if ratio < 0.7 else NO, "the worst case of C from 0.5 to 10"
    yield claim, "much lower", f"{ratio:.2f}", figure, *verdict

    claim = "One Gaussian serves up to C: first-order, and moment-matched"
    ours = f"KL {1.5 * 0.2**2:.2f} and {np.log1p(2 * 0.5**2) / 2:.2f} there"
    yield claim, "0.2 and 0.5", ours, figure, UNTESTABLE, "the paper names no limit on KL"

    claim, ours = "A Gaussian's 3 sigma ellipse holds", f"{-np.expm1(-4.5):.3f}"
    yield claim, "about 0.99", ours, "p2_fig1_bananas", YES, "an identity: 1 - exp(-9 / 2)"

    claim = "A filter's range error over the raw measurement's"
    worst = filters.query("C == 10 and filter == 'EKF'")["range error"].max()
    verdict = YES if worst > 1.2 else NO, "the EKF's worst scan at C = 10"
    yield claim, "can exceed 1", f"{worst:.1f}", "filters", *verdict
