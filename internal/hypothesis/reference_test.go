package hypothesis

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
)

// nullableFloat is a number that JSON may give as null.
type nullableFloat float64

func (o *nullableFloat) UnmarshalJSON(b []byte) error {
	*o = nullableFloat(nan)
	return json.Unmarshal(b, (*float64)(o))
}

type referenceCase struct {
	Name, File, Column, By, Alternative string
	Groups                              []string
	Samples                             [][]float64
	Table                               Counts
	Plain                               bool
	Statistic, P                        nullableFloat
	DF                                  []float64
	Odds                                []*string
	Raw                                 []nullableFloat
	Adjusted                            map[Correction][]nullableFloat
}

func (r *referenceCase) alternative() Alternative {
	return map[string]Alternative{"less": Less, "greater": Greater}[r.Alternative]
}

func (r *referenceCase) samples(t *testing.T) [][]float64 {
	if r.File == "" {
		return r.Samples
	}
	file, err := os.Open("../../testdata/" + r.File)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	column, by, groups := slices.Index(records[0], r.Column), slices.Index(records[0], r.By), map[string][]float64{}
	for _, record := range records[1:] {
		if x, err := strconv.ParseFloat(record[column], 64); err == nil && record[by] != "" {
			groups[record[by]] = append(groups[record[by]], x)
		}
	}
	if r.Groups == nil {
		r.Groups = slices.Sorted(maps.Keys(groups))
	}
	for _, name := range r.Groups {
		r.Samples = append(r.Samples, groups[name])
	}
	return r.Samples
}

func forEachReference(t *testing.T, name string, check func(*testing.T, *referenceCase)) {
	content, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []*referenceCase }
	if err := json.Unmarshal(content, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases in %s: %v", name, err)
	}
	for _, r := range file.Cases {
		t.Run(name+"/"+r.Name, func(t *testing.T) { check(t, r) })
	}
}

func assertClose(t interface{ Errorf(string, ...any) }, label string, actual, expected, relative float64) {
	ok := actual == expected || math.IsNaN(actual) && math.IsNaN(expected) || math.Abs(actual/expected-1) <= relative
	if !ok {
		t.Errorf("%s = %.15g, expected %.15g", label, actual, expected)
	}
}

func TestTestsMatchR(t *testing.T) {
	for name, test := range map[string]func(*referenceCase, [][]float64) Test{
		"anova":    func(_ *referenceCase, x [][]float64) Test { return ANOVA(x) },
		"kruskal":  func(_ *referenceCase, x [][]float64) Test { return Kruskal(x) },
		"welch_t":  func(r *referenceCase, x [][]float64) Test { return Welch(x[0], x[1], r.alternative()) },
		"wilcoxon": func(r *referenceCase, x [][]float64) Test { return Wilcoxon(x[0], x[1], r.alternative(), !r.Plain) },
		"chisq":    func(r *referenceCase, _ [][]float64) Test { return r.Table.ChiSquare(!r.Plain) },
	} {
		forEachReference(t, name, func(t *testing.T, r *referenceCase) {
			actual := test(r, r.samples(t))
			if assertClose(t, "p", actual.P, float64(r.P), 1e-7); math.IsNaN(actual.P) {
				return
			}
			if r.Statistic > 1e-20 || r.Statistic < 0 || actual.Statistic != 0 { // R leaves a rounding error where Yates gives 0
				assertClose(t, "statistic", actual.Statistic, float64(r.Statistic), 1e-10)
			}
			for i, df := range r.DF {
				assertClose(t, "df", []float64{actual.DF, actual.DF2}[i], df, 1e-10)
			}
		})
	}
}

func TestFisherMatchesR(t *testing.T) {
	forEachReference(t, "fisher", func(t *testing.T, r *referenceCase) {
		if !r.Table.isFourfold() {
			actual, exact, _ := r.Table.Fisher(parallel.Workers{}, num.NewRand(1))
			if assertClose(t, "p", actual.P, float64(r.P), 1e-6); !exact {
				t.Error("the p-value is simulated")
			}
			return
		}
		table := Fourfold{r.Table[0][0], r.Table[0][1], r.Table[1][0], r.Table[1][1]}
		p, _ := table.Fisher(r.alternative())
		assertClose(t, "p", p, float64(r.P), 1e-8)
		lower, upper := table.ConfidenceInterval(0.95, r.alternative())
		for i, text := range r.Odds {
			expected := nan
			if text != nil {
				expected, _ = strconv.ParseFloat(*text, 64)
			}
			assertClose(t, "odds ratio or confidence bound", []float64{table.OddsRatio(), lower, upper}[i], expected, 1e-7)
		}
	})
}

func TestCorrectionsMatchR(t *testing.T) {
	forEachReference(t, "p_adjust", func(t *testing.T, r *referenceCase) {
		var p []float64
		for _, x := range r.Raw {
			p = append(p, float64(x))
		}
		r.Adjusted[Uncorrected] = r.Raw
		for correction, expected := range r.Adjusted {
			for i, actual := range correction.Adjust(p) {
				assertClose(t, string(correction), actual, float64(expected[i]), 1e-12)
			}
		}
	})
}
