package evidence

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/partition"
)

var defaultOptions = Options{MinSize: 10, StratumCount: 3, ResampleCount: 3}

// simulateData returns three rounded normal features and a binary one. Group g > 0 is shifted by 7 in feature g−1,
// and a tenth of the last continuous feature is missing.
func simulateData(seed uint64, rowCount, groupCount int) (data Data, truth []int32) {
	random := num.NewRand(seed)
	data = Data{Continuous: make([][]float64, 3), Categorical: make([][]int32, 1), LevelCounts: []int{2}}
	for range rowCount {
		group, common := random.IntN(groupCount), random.Normal()
		for j := range data.Continuous {
			x := math.Round(10*(0.6*common+0.8*random.Normal())) / 10
			if j == group-1 {
				x += 7
			}
			if j == 2 && random.IntN(10) == 0 {
				x = math.NaN()
			}
			data.Continuous[j] = append(data.Continuous[j], x)
		}
		data.Categorical[0], truth = append(data.Categorical[0], int32(random.IntN(2))), append(truth, int32(group))
	}
	return data, truth
}

func mustAssess(t rapid.TB, data Data, options Options) *Result {
	t.Helper()
	result, err := Assess(parallel.Workers{}, data, options, num.NewRand(1))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAssessFindsStableGroups(t *testing.T) {
	data, truth := simulateData(1, 600, 3)
	result := mustAssess(t, data, defaultOptions)
	if ari := partition.AdjustedRand(truth, result.Labels); result.GroupCount != 3 || ari < 0.98 || slices.Min(result.Jaccard) < 0.95 {
		t.Errorf("got %d groups with ARI %v and Jaccard indices %v, expected 3 stable groups", result.GroupCount, ari, result.Jaccard)
	}
}

func TestAssessCutsContinuumIntoEqualStrata(t *testing.T) {
	data, _ := simulateData(1, 600, 1)
	result := mustAssess(t, data, defaultOptions)
	if sizes := countLabels(result.Labels, 3); result.GroupCount != 1 || slices.Min(sizes) < 198 {
		t.Errorf("got %d groups and labels of sizes %v, expected 3 strata of 200", result.GroupCount, sizes)
	}
}

func TestCategoriesAloneFormNoGroups(t *testing.T) {
	data, truth := simulateData(1, 300, 2)
	result := mustAssess(t, Data{Categorical: [][]int32{truth, truth, data.Categorical[0]}, LevelCounts: []int{2, 2, 2}}, defaultOptions)
	if result.GroupCount != 1 || result.Model.CountLabels() < 2 {
		t.Errorf("got %d groups and %d labels, expected strata", result.GroupCount, result.Model.CountLabels())
	}
}

func TestAssessIgnoresRowOrderAndRespectsMinSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, options := rapid.Uint64().Draw(t, "seed"), defaultOptions
		options.MinSize, options.ResampleCount = rapid.IntRange(1, 30).Draw(t, "minSize"), 1
		data, _ := simulateData(seed, rapid.IntRange(70, 100).Draw(t, "rowCount"), rapid.IntRange(1, 3).Draw(t, "groupCount"))
		var permutation []int32
		for _, row := range num.NewRand(seed).Perm(data.countRows()) {
			permutation = append(permutation, int32(row))
		}
		original, shuffled := mustAssess(t, data, options), mustAssess(t, data.take(permutation), options)
		if expected := takeRows([][]int32{original.Labels}, permutation)[0]; !slices.Equal(shuffled.Labels, expected) {
			t.Errorf("shuffled rows have labels %v, expected %v", shuffled.Labels, expected)
		}
		if sizes := countLabels(original.Labels, original.Model.CountLabels()); slices.Min(sizes) < options.MinSize {
			t.Errorf("sizes %v are below MinSize", sizes)
		}
	})
}

func TestAssessRejectsTooFewRows(t *testing.T) {
	data, _ := simulateData(1, 19, 1)
	if _, err := Assess(parallel.Workers{}, data, defaultOptions, num.NewRand(1)); !errors.Is(err, ErrTooFewRows) {
		t.Errorf("got %v, expected ErrTooFewRows", err)
	}
}

func TestModelOmitsOutlier(t *testing.T) {
	data, _ := simulateData(1, 400, 2)
	data.Continuous[1][0] = 987.625
	model := mustAssess(t, data, defaultOptions).Model
	encoded, err := json.Marshal(model)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(encoded), strconv.FormatFloat(data.Continuous[1][0], 'f', -1, 64)) || slices.Min(model.Mixture.Weights)*400 < MinSupport {
		t.Errorf("the model describes the outlier: %s", encoded)
	}
}

func TestClassifyLeavesTiesAndEmptyRowsUnlabeled(t *testing.T) {
	model := Model{
		Scales: []Scale{{Transform: Identity, Spread: 1}}, Groups: []int32{0, 1},
		Mixture: Mixture{Weights: []float64{0.5, 0.5}, Means: [][]float64{{-1}, {1}}, Covariance: []float64{1}},
	}
	labels, probabilities, err := model.Classify(parallel.Workers{}, Data{Continuous: [][]float64{{-1, 0, math.NaN(), 1}}})
	if err != nil || !slices.Equal(labels, []int32{0, -1, -1, 1}) || math.Abs(probabilities[0]-1/(1+math.Exp(-2))) > 1e-12 {
		t.Errorf("got labels %v, probabilities %v and error %v", labels, probabilities, err)
	}
}

// With one of two features missing, the maximum likelihood estimates have a closed form (Anderson 1957):
// the regression of y on x in the complete rows, applied to the moments of x in all rows.
func TestEMMatchesClosedFormWithMissingValues(t *testing.T) {
	random, x, y := num.NewRand(1), make([]float64, 2000), make([]float64, 2000)
	var completeX, completeY []float64
	for i := range x {
		x[i], y[i] = random.Normal(), math.NaN()
		if x[i] < 0.5 {
			y[i] = x[i] + random.Normal()
			completeX, completeY = append(completeX, x[i]), append(completeY, y[i])
		}
	}
	computeCovariance := func(a, b []float64) float64 { return num.Dot(a, b)/float64(len(a)) - num.Mean(a)*num.Mean(b) }
	slope := computeCovariance(completeX, completeY) / computeCovariance(completeX, completeX)
	expectedMean := num.Mean(completeY) + slope*(num.Mean(x)-num.Mean(completeX))
	expectedVariance := computeCovariance(completeY, completeY) + slope*slope*(computeCovariance(x, x)-computeCovariance(completeX, completeX))
	gaussian, err := fitGaussian(parallel.Workers{}, newSample([][]float64{x, y}, len(x)))
	if err != nil {
		t.Fatal(err)
	}
	if mean, variance := gaussian.Means[0][1], gaussian.Covariance[3]; math.Abs(mean-expectedMean) > 0.02 || math.Abs(variance/expectedVariance-1) > 0.02 {
		t.Errorf("y has mean %v and variance %v, expected %v and %v", mean, variance, expectedMean, expectedVariance)
	}
}

func TestDiscriminantReproducesLabels(t *testing.T) {
	data, truth := simulateData(1, 300, 3)
	truth[0] = 3 // too rare to be modelled
	model, originalLabels, err := FitDiscriminant(parallel.Workers{}, data, truth)
	if err != nil {
		t.Fatal(err)
	}
	labels, _, err := model.Classify(parallel.Workers{}, data)
	if err != nil || !slices.Equal(originalLabels, []int32{0, 1, 2}) || !slices.Equal(labels[1:], truth[1:]) {
		t.Errorf("got labels %v for groups %v, and error %v", labels, originalLabels, err)
	}
}

func TestDetectionLimitFormsNoGroup(t *testing.T) {
	for name, test := range map[string]struct {
		getValue           func(z float64, parity int) float64
		expectedGroupCount int
	}{
		"20% at zero":          {func(z float64, _ int) float64 { return max(0, z+0.84) }, 1},
		"50% at zero":          {func(z float64, _ int) float64 { return max(0, z) }, 1},
		"50% at one":           {func(z float64, _ int) float64 { return max(1, 1+z) }, 1},
		"zeros and a far mode": {func(z float64, parity int) float64 { return float64(parity) * (10 + z) }, 2},
	} {
		for seed := range uint64(3) {
			random, data := num.NewRand(seed), Data{Continuous: make([][]float64, 2)}
			for row := range 400 {
				data.Continuous[1] = append(data.Continuous[1], test.getValue(random.Normal(), row%2))
				data.Continuous[0] = append(data.Continuous[0], random.Normal())
			}
			if result := mustAssess(t, data, Options{MinSize: 10, StratumCount: 3}); result.GroupCount != test.expectedGroupCount {
				t.Errorf("%s, seed %d: got %d groups, expected %d", name, seed, result.GroupCount, test.expectedGroupCount)
			}
		}
	}
}
