package alignment

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// Without the random effects, the starts would absorb the subjects' levels and bend the flat curve.
func TestFitGroupsRecoversCurvesUnderRandomEffects(t *testing.T) {
	const starts, periods, subjectCount, noise = 10, 24, 1000, 2.0
	curves := []func(point float64) float64{
		func(float64) float64 { return 80 },
		func(point float64) float64 { return 90 - 0.05*point*point },
	}
	for _, levelSD := range []float64{0, 10} {
		r, s, clusters := num.NewRand(1), NewSeries(1), make([]int32, subjectCount)
		for i := range clusters {
			clusters[i] = int32(i % 2)
			start, level, slope := r.IntN(starts), levelSD*r.Normal(), 0.01*levelSD*r.Normal()
			for period := range periods {
				if period == 0 || r.Float64() < 0.4 {
					s.Add(int32(period), curves[i%2](float64(start+period))+level+slope*float64(period)+noise*r.Normal())
				}
			}
			s.EndTrack()
		}
		fit, effects, err := FitGroups(parallel.Workers{}, r, s, clusters, Options{Clusters: 2, Starts: starts, Periods: periods, EdgeWeight: 1, Smoothing: 0.5})
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(fit.Sigma[0]-noise) > 0.1 {
			t.Errorf("levelSD %v: sigma = %v, expected %v", levelSD, fit.Sigma[0], noise)
		}
		if actual := math.Sqrt(effects.Variances[0][0]); math.Abs(actual-levelSD) > 1 {
			t.Errorf("standard deviation of the level = %v, expected %v", actual, levelSD)
		}
		for k, curve := range curves {
			for point := 2; point < fit.PointCount()-3; point++ {
				if actual, expected := fit.Mean[fit.CellIndex(0, point, k)], curve(float64(point)); math.Abs(actual-expected) > noise {
					t.Errorf("levelSD %v: curve %d at point %d = %.1f, expected %.1f", levelSD, k, point, actual, expected)
				}
			}
		}
	}
}
