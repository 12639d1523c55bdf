package statfile

import (
	"math"
	"strings"
	"sync"
	"time"
)

// applyStataFormat makes a numeric variable a Date or DateTime if its display format says so.
// A week, month, quarter or half-year becomes the date of its first day.
func (v *Variable) applyStataFormat(format string) {
	format = strings.Replace(format, "%-", "%", 1)
	if strings.HasPrefix(format, "%d") {
		format = "%td"
	}
	decode := v.decodeNumber
	setPeriods := func(periodsPerYear, months, days int) {
		v.Type, v.decodeNumber = Date, func(cell []byte) float64 {
			const maxYears = 10_000
			value := decode(cell)
			if !(math.Abs(value) <= float64(maxYears*periodsPerYear)) {
				return value * secondsPerDay * 366 // NaN, or beyond any valid date
			}
			year := int(math.Floor(value / float64(periodsPerYear)))
			period := int(math.Floor(value)) - year*periodsPerYear
			return float64(time.Date(1960+year, time.Month(1+period*months), 1+period*days, 0, 0, 0, 0, time.UTC).Unix())
		}
	}
	switch format[:min(len(format), 3)] {
	case "%td":
		v.setTimeUnit(Date, secondsPerDay, epoch1960)
	case "%tc":
		v.Type, v.decodeNumber = DateTime, func(cell []byte) float64 { return (decode(cell) + 1000*epoch1960) / 1000 }
	case "%tC":
		v.Type, v.decodeNumber = DateTime, func(cell []byte) float64 { return removeLeapSeconds((decode(cell) + 1000*epoch1960) / 1000) }
	case "%tw":
		setPeriods(52, 0, 7)
	case "%tm":
		setPeriods(12, 1, 0)
	case "%tq":
		setPeriods(4, 3, 0)
	case "%th":
		setPeriods(2, 6, 0)
	}
}

// leapSecondEnds holds the Unix time at which each leap second ended: the start of January or July of a year.
var leapSecondEnds = sync.OnceValue(func() (ends []float64) {
	for _, yearMonth := range []int{
		197207, 197301, 197401, 197501, 197601, 197701, 197801, 197901, 198001, 198107, 198207, 198307, 198507, 198801,
		199001, 199101, 199207, 199307, 199407, 199601, 199707, 199901, 200601, 200901, 201207, 201507, 201701,
	} {
		ends = append(ends, float64(time.Date(yearMonth/100, time.Month(yearMonth%100), 1, 0, 0, 0, 0, time.UTC).Unix()))
	}
	return ends
})

// removeLeapSeconds converts elapsed seconds since 1970 to Unix time.
func removeLeapSeconds(seconds float64) float64 {
	for _, end := range leapSecondEnds() {
		if seconds >= end {
			seconds--
		}
	}
	return seconds
}
