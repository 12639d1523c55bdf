package progression

import (
	"math"

	"github.com/phenoloom/phenoloom/internal/column"
)

const daysPerYear = 365.25

// yearsPerUnit maps each time unit and period name to its length in years.
var yearsPerUnit = map[string]float64{
	"day": 1 / daysPerYear, "week": 7 / daysPerYear, "month": 1.0 / 12, "quarter": 0.25, "half-year": 0.5, "year": 1,
}

// A timeScale counts the complete periods between two times.
type timeScale struct {
	unit      float64 // in years
	usesDates bool
}

// countPeriods returns the number of complete periods, each period years long, between from and to. Dates use
// calendar months, so that each anniversary starts a new year.
func (c timeScale) countPeriods(from, to, period float64) float64 {
	const tolerance = 1e-9
	years := (to - from) * c.unit
	if c.usesDates && period >= yearsPerUnit["month"] {
		years = float64(countMonthsBetween(from, to)) * yearsPerUnit["month"]
	}
	return math.Floor(years/period + tolerance)
}

func countMonthsBetween(from, to float64) int {
	year0, month0, day0 := column.DaysToTime(from).Date()
	year, month, day := column.DaysToTime(to).Date()
	months := 12*(year-year0) + int(month-month0)
	if day < day0 {
		return months - 1
	}
	return months
}
