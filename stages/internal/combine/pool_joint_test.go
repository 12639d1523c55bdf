package combine

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// The values are those of pool and D1 in mice 3.19.0.
func TestPoolMatchesMice(t *testing.T) {
	var file struct {
		Cases []struct {
			Data       string
			ResidualDF int `json:"residual_df"`
			DF, SE     []float64
			F, DF2, P  float64
			Coef       [][]float64
			Covariance [][][]float64
		}
	}
	content, err := os.ReadFile("testdata/joint.json")
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	type row struct {
		covarianceRow
		SE         float64
		DFResidual int
	}
	for _, c := range file.Cases {
		s := stagetest.New[Pool](PoolStage)
		s.From = &stages.Points{Reasons: make([]string, len(c.Coef))}
		for point, covariance := range c.Covariance {
			var rows []row
			for i := range covariance {
				for j := range i + 1 {
					rows = append(rows, row{covarianceRow{"x", strconv.Itoa(i), strconv.Itoa(j), c.Coef[point][i], covariance[i][j]}, math.Sqrt(covariance[i][i]), c.ResidualDF})
				}
			}
			s.From.Tables = append(s.From.Tables, analysis.BuildTable(rows, "test term other coef se covariance df_residual"))
		}
		r, err := s.Run(stagetest.NewEnv(t))
		if err != nil {
			t.Fatal(err)
		}
		assertClose := func(label string, actual []float64, expected ...float64) {
			for i := range expected {
				if !(math.Abs(actual[i]/expected[i]-1) < 1e-6) {
					t.Errorf("%s: %s = %v, expected %v", c.Data, label, actual, expected)
				}
			}
		}
		assertClose("df", r.Pooled.Column("df").Values, c.DF...)
		assertClose("se", r.Pooled.Column("se").Values, c.SE...)
		assertClose("f", r.Tests.Column("f").Values, c.F)
		assertClose("df2", r.Tests.Column("df2").Values, c.DF2)
		assertClose("p", r.Tests.Column("p").Values, c.P)
	}
}
