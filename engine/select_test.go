package engine_test

import (
	"errors"
	"testing"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages"
)

func TestSelectRules(t *testing.T) {
	for rule, expected := range map[string]float64{
		"maximize: sum":                    6,
		"minimize: sum":                    1,
		"where: n < 5, maximize: sum":      4,
		"where: sum > 2":                   3,
		"maximize: 'sum > 1 ? 1 : 0'":      2, // the first of equals
		"elbow: 'sum > 3 ? 3 : sum'":       3,
		"elbow: 'sum < 5 ? 5 : sum'":       5,
		"at: {n: 5}":                       5,
		"maximize: 'sum == 6 ? nil : sum'": 5,
	} {
		t.Run(rule, func(t *testing.T) {
			f := newFixture(t, "\n  a: {stage: probe, tag: a, sweep: {n: 1..6}}\n  best: {stage: select, from: a, "+rule+"}")
			if steps, _ := f.run(engine.Options{}); getSum(steps["best"]) != expected {
				t.Errorf("kept %v, expected %v; %s", getSum(steps["best"]), expected, steps["best"].Tasks[0].Reason)
			}
		})
	}
}

const selectChain = `
  a: {stage: probe, tag: a, sweep: {n: 1..3}}
  b: {stage: probe, tag: b, data: a}
  best: {stage: select, from: b, maximize: sum}
  after: {stage: probe, tag: after, data: best}`

func TestSelectIgnoresUnfitPoints(t *testing.T) {
	f := newFixture(t, selectChain)
	f.failTasks("a", 3, stages.FitErrorf("singular"))
	steps, failed := f.run(engine.Options{})
	f.assertStatuses(steps, statusByStep{"a": "2 computed, 1 unfit", "b": "2 computed, 1 unfit", "best": "computed", "after": "computed"})
	if failed || getSum(steps["after"]) != 2 {
		t.Errorf("failed = %v, sum = %v", failed, getSum(steps["after"]))
	}
}

func TestFailedPointBlocksSelect(t *testing.T) {
	f := newFixture(t, selectChain)
	f.failTasks("a", 3, errors.New("disk full"))
	steps, _ := f.run(engine.Options{})
	f.assertStatuses(steps, statusByStep{"a": "2 computed, 1 failed", "b": "2 computed, 1 blocked", "best": "blocked", "after": "blocked"})
	f.assertReason(steps["after"].Tasks[0], "a[n=3] failed")
}

func TestSweepWithNoFittedPointFails(t *testing.T) {
	f := newFixture(t, selectChain)
	f.failTasks("b", 0, stages.FitErrorf("singular"))
	steps, failed := f.run(engine.Options{})
	f.assertStatuses(steps, statusByStep{"a": "3 computed", "b": "3 unfit", "best": "unfit", "after": "blocked"})
	if !failed {
		t.Error("the run did not fail")
	}
}

func TestSelectRejectsLikelihoodsOfDifferentData(t *testing.T) {
	f := newFixture(t, `
  a: {stage: probe, tag: a, sweep: {cohort: [1, 2]}, n: $(sweep.cohort)}
  b: {stage: probe, tag: b, data: a, sweep: {n: 1..2}}
  within: {stage: select, from: b, maximize: fit}
  across: {stage: select, from: b, maximize: fit, over: [cohort, n]}
  twice: {stage: select, from: within, maximize: fit}`)
	for _, within := range []string{"2 computed", "2 cached"} {
		steps, _ := f.run(engine.Options{})
		f.assertReason(steps["across"].Tasks[0], "fitted to different data")
		f.assertReason(steps["twice"].Tasks[0], "fitted to different data")
		if actual := steps["within"].FormatStatus(); actual != within {
			t.Errorf("within: %s, expected %s", actual, within)
		}
	}
}

// The reference is unfit in the second cohort, where the select that follows it has an unfit point too.
func TestSelectAtAnUnfitReferenceIsUnfit(t *testing.T) {
	f := newFixture(t, `
  a: {stage: probe, tag: a, sweep: {cohort: [1, 2], n: 1..3}, rows: $(sweep.cohort)}
  reference: {stage: select, from: a, over: n, where: cohort == 1, maximize: sum}
  follower: {stage: select, from: a, over: n, at: reference}`)
	f.failTasks("a", 3, stages.FitErrorf("singular"))
	steps, _ := f.run(engine.Options{})
	f.assertStatuses(steps, statusByStep{"a": "4 computed, 2 unfit", "reference": "1 computed, 1 unfit", "follower": "1 computed, 1 unfit"})
	if sum := getSum(steps["follower"]); sum != 2 {
		t.Errorf("the follower kept %v, expected 2", sum)
	}
}
