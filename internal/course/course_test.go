package course

import (
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/growth"
)

func TestSlopeIsIndependentOfTheVisitSchedule(t *testing.T) {
	var tracks []growth.Track
	for i, times := range [][]float64{{0, 1}, {0, 1, 2}, {0, 0.5, 3}, {1, 2, 3}, {0}, {0, 0.01}, nil} {
		track := growth.Track{Times: times}
		for _, time := range times {
			track.Values = append(track.Values, float64(10*i)-4*time+time*time)
		}
		tracks = append(tracks, track)
	}
	m := Fit(tracks, math.Inf(1))
	expectedBaseline, expectedSlope := m.Summarize(tracks[0])
	for i, track := range tracks[:6] {
		baseline, slope := m.Summarize(track)
		if math.Abs(baseline-float64(10*i)-expectedBaseline) > 1e-9 || math.IsNaN(slope) != (i >= 4) || math.Abs(slope-expectedSlope) > 1e-9 {
			t.Errorf("track %d: baseline %v and slope %v, expected %v and %v", i, baseline, slope, expectedBaseline+float64(10*i), expectedSlope)
		}
	}
	if baseline, _ := m.Summarize(tracks[6]); !math.IsNaN(baseline) {
		t.Errorf("baseline of an empty track = %v", baseline)
	}
	if slices.Reverse(tracks); Fit(tracks, math.Inf(1)) != m {
		t.Error("the model depends on the order of the tracks")
	}
}
