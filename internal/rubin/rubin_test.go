package rubin

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

func TestMatchesMice(t *testing.T) {
	content, err := os.ReadFile("testdata/mice.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Cases []struct {
			Name                                  string
			Q, U                                  []float64
			CompleteDF, DF                        *float64 // null is infinite
			Estimate, Within, Between, Total, FMI float64
			Upper                                 float64
		}
	}
	if err := json.Unmarshal(content, &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	orInfinite := func(x *float64) float64 {
		if x == nil {
			return math.Inf(1)
		}
		return *x
	}
	for _, c := range reference.Cases {
		actual := Pool(c.Q, c.U, orInfinite(c.CompleteDF))
		assertClose := func(name string, actual, expected, tolerance float64) {
			if actual != expected && !(math.Abs(actual/expected-1) <= tolerance) {
				t.Errorf("%s: %s = %v, expected %v", c.Name, name, actual, expected)
			}
		}
		assertClose("estimate", actual.Estimate, c.Estimate, 1e-10)
		assertClose("within", actual.Within, c.Within, 1e-10)
		assertClose("between", actual.Between, c.Between, 1e-10)
		assertClose("total", actual.Total, c.Total, 1e-10)
		assertClose("df", actual.DF, orInfinite(c.DF), 1e-10)
		assertClose("fmi", actual.MissingInformation, c.FMI, 1e-10)
		assertClose("upper limit", actual.Estimate+actual.Margin(0.95), c.Upper, 1e-8)
	}
}

func TestEdgeCases(t *testing.T) {
	if exact := Pool([]float64{2, 2}, []float64{0, 0}, math.Inf(1)); exact.Margin(0.95) != 0 || !math.IsNaN(exact.P()) {
		t.Errorf("without any variance: margin %v, p %v", exact.Margin(0.95), exact.P())
	}
	if allMissing := Pool([]float64{1, 2}, []float64{0, 0}, 10); !math.IsInf(allMissing.Margin(0.95), 1) || allMissing.P() != 1 {
		t.Errorf("with all information missing: margin %v, p %v", allMissing.Margin(0.95), allMissing.P())
	}
	p := Pool([]float64{1, 2, 4}, []float64{1, 1, 1}, 30)
	if p.Estimate = p.Margin(0.9); math.Abs(p.P()-0.1) > 1e-12 {
		t.Errorf("p = %v at the bound of the 90%% confidence interval, expected 0.1", p.P())
	}
}
