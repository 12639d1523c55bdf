package pmm

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A miceCase holds the mean and standard deviation of some statistics over 20 runs of mice.
type miceCase struct {
	Name, Response string
	Columns, Terms []string
	Bands          map[string]struct{ Mean, SD float64 }
}

// One run of five chains must be within 4 standard deviations of mice's mean, and the average of
// 20 runs within 1.5.
func TestAgreesWithMice(t *testing.T) {
	content, err := os.ReadFile("testdata/mice.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct{ Cases []miceCase }
	if err := json.Unmarshal(content, &reference); err != nil {
		t.Fatal(err)
	}
	for _, c := range reference.Cases {
		t.Run(c.Name, func(t *testing.T) {
			columns := readColumns(t, "../../testdata/"+c.Name+".csv", c.Columns)
			runs := map[string][]float64{}
			for seed := range uint64(20) {
				for name, value := range c.computeStatistics(t, columns, num.NewRand(seed)) {
					runs[name] = append(runs[name], value)
				}
			}
			if len(runs) != len(c.Bands) {
				t.Fatalf("%d statistics for %d bands", len(runs), len(c.Bands))
			}
			for name, band := range c.Bands {
				firstRun, average := (runs[name][0]-band.Mean)/band.SD, (stat.Mean(runs[name], nil)-band.Mean)/band.SD
				t.Logf("%s: one run is %.2f SD from mice, and the average %.2f", name, firstRun, average)
				if !(math.Abs(firstRun) <= 4 && math.Abs(average) <= 1.5) {
					t.Errorf("%s is outside its band", name)
				}
			}
		})
	}
}

// computeStatistics summarizes the imputed values of five chains, and pools a regression by Rubin's rules.
func (c miceCase) computeStatistics(t *testing.T, columns []Input, rng *num.Rand) map[string]float64 {
	const chains = 5
	imputed, estimates, variances := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
	for chain := range uint64(chains) {
		completed := mustImpute(t, columns, 5, rng.Split(chain)).Completed
		for j, name := range c.Columns {
			if cells := selectMissingRows(columns[j], completed[j]); len(cells) > 0 {
				imputed[name] = append(imputed[name], cells...)
			}
		}
		coefficients, covariance := c.fitLeastSquares(t, completed)
		for k, term := range append([]string{"(Intercept)"}, c.Terms...) {
			estimates[term] = append(estimates[term], coefficients.AtVec(k))
			variances[term] = append(variances[term], covariance.At(k, k))
		}
	}
	statistics := map[string]float64{}
	for name, cells := range imputed {
		statistics["mean of "+name], statistics["sd of "+name] = stat.MeanStdDev(cells, nil)
	}
	for term := range estimates {
		mean, between := stat.MeanVariance(estimates[term], nil)
		statistics["estimate of "+term] = mean
		statistics["se of "+term] = math.Sqrt(stat.Mean(variances[term], nil) + (1+1.0/chains)*between)
	}
	return statistics
}

func (c miceCase) fitLeastSquares(t *testing.T, completed [][]float64) (*mat.VecDense, *mat.Dense) {
	n, p := len(completed[0]), 1+len(c.Terms)
	x, y := mat.NewDense(n, p, nil), mat.NewVecDense(n, completed[slices.Index(c.Columns, c.Response)])
	x.SetCol(0, slices.Repeat([]float64{1}, n))
	for k, term := range c.Terms {
		x.SetCol(k+1, completed[slices.Index(c.Columns, term)])
	}
	var coefficients, residuals mat.VecDense
	var covariance mat.Dense
	covariance.Mul(x.T(), x)
	if coefficients.SolveVec(x, y) != nil || covariance.Inverse(&covariance) != nil {
		t.Fatal("the analysis model is singular")
	}
	residuals.MulVec(x, &coefficients)
	residuals.SubVec(y, &residuals)
	covariance.Scale(mat.Dot(&residuals, &residuals)/float64(n-p), &covariance)
	return &coefficients, &covariance
}

func readColumns(t *testing.T, path string, names []string) []Input {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	columns := make([]Input, len(names))
	for j, name := range names {
		for _, record := range records[1:] {
			value := math.NaN()
			if cell := record[slices.Index(records[0], name)]; cell != "" {
				if value, err = strconv.ParseFloat(cell, 64); err != nil {
					t.Fatal(err)
				}
			}
			columns[j].Values = append(columns[j].Values, value)
		}
	}
	return columns
}
