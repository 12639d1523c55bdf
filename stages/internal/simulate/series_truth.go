package simulate

import (
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// A subtype is one cluster of Huopaniemi et al. (2014). Its curve endpoints are from their Table 2, and
// its demographics from Table 3. Its proportion and exponent are invented.
type subtype struct {
	proportion  float64
	first, last float64
	exponent    float64 // of time: above 1 the decline is late, and below 1 early
	age, male   float64
	ancestry    [4]float64 // percentages, like male
}

var ancestries = []string{"European", "African", "Hispanic", "Other"}

var subtypes = []subtype{
	{0.07, 142.9, 86.9, 2, 36.9, 32, [4]float64{5.5, 59.3, 32.1, 3.1}},
	{0.15, 105.9, 91.2, 1, 50.1, 36, [4]float64{13.1, 34.3, 46, 6.6}},
	{0.06, 78.1, 31.4, 0.5, 71.7, 40, [4]float64{24.4, 28, 42, 5.6}},
	{0.05, 118.2, 43.2, 1.5, 49.7, 32, [4]float64{14.1, 44.3, 34.1, 7.5}},
	{0.18, 94.5, 63.7, 2, 57.8, 37, [4]float64{22, 26.1, 44.9, 7}},
	{0.18, 79.6, 73.4, 1, 62.5, 40, [4]float64{28.6, 22.4, 42.2, 6.9}},
	{0.11, 50.5, 47.8, 1, 70.3, 40, [4]float64{26.3, 25.3, 41.6, 6.8}},
	{0.04, 51.8, 13.7, 0.3, 62.9, 52, [4]float64{14.9, 40.7, 36.4, 8}},
	{0.16, 89.2, 41.2, 0.7, 66.1, 37, [4]float64{25.3, 25, 42.8, 6.9}},
}

const curveYears = maxEntryYears + recordYears

// evaluateCurve returns the eGFR at the given time on the curve.
func (t *subtype) evaluateCurve(years float64) float64 {
	return t.first + float64((t.last-t.first)*num.Pow(years/curveYears, t.exponent))
}

// yearsWithData lists the weights of having data in 0 to 11 years. The counts with at least 2, 3, 4 and 5 years match Table 1.
var yearsWithData = []float64{3500, 6813, 4114, 3019, 2422, 1950, 1600, 1350, 1100, 900, 717, 500}

// A condition is a code and, for each subtype, the cumulative percentage with this or an earlier code of its family.
type condition struct {
	code    string
	percent [9]float64
}

// conditions is Table 4. A patient has at most one code of a family.
var conditions = [][]condition{
	{{"585.6", [9]float64{0, 0, 14, 2, 0, 1, 7, 77, 1}}, {"585.9", [9]float64{1, 2, 89, 21, 4, 6, 55, 100, 21}}},
	{{"V45.11", [9]float64{0, 0, 6, 1, 0, 0, 3, 64, 0}}},
	{{"403.90", [9]float64{0, 1, 67, 14, 2, 3, 35, 93, 13}}},
	{{"401.9", [9]float64{43, 62, 95, 63, 70, 72, 88, 97, 81}}},
	{{"250.00", [9]float64{31, 36, 65, 45, 39, 38, 55, 65, 44}}},
	{{"410.71", [9]float64{1, 2, 12, 4, 3, 4, 8, 19, 6}}},
	{{"414.01", [9]float64{5, 12, 53, 20, 18, 22, 41, 68, 31}}},
	{{"428.0", [9]float64{8, 9, 41, 18, 10, 10, 28, 60, 18}}},
	{{"584.9", [9]float64{3, 5, 58, 22, 5, 8, 30, 67, 17}}},
	{{"285.9", [9]float64{43, 38, 73, 42, 31, 30, 50, 92, 41}}},
}

func listSubtypeProportions() []float64 {
	return analysis.Map(subtypes, func(t subtype) float64 { return t.proportion })
}

func buildSubtypeTruth() *data.Table {
	t := analysis.NewTableBuilder(subtypes)
	t.Columns = append(t.Columns, data.Texts("subtype", data.NumberedLevels(len(subtypes))), data.Numbers("share", listSubtypeProportions()))
	t.AddNumbers("first", func(t subtype) float64 { return t.first })
	t.AddNumbers("last", func(t subtype) float64 { return t.last })
	t.AddNumbers("bend", func(t subtype) float64 { return t.exponent })
	t.AddNumbers("age", func(t subtype) float64 { return t.age })
	return t.Build()
}
