package expression

import (
	"testing"

	"github.com/phenoloom/phenoloom/internal/column"
)

func TestDateTimes(t *testing.T) {
	at := column.Column{Kind: column.DateTime, Values: []float64{parseTime("2024-01-31 23:30"), parseTime("1969-12-31 00:10"), nan}}
	f := newFrame(3, map[string]column.Column{
		"at":    at,
		"day":   {Kind: column.Date, Values: []float64{parseTime("2024-01-31"), 0, 0}},
		"clock": {Kind: column.Text, Codes: []int32{0, 1, 2}, Levels: []string{"8:30", "23:59:59", "noon"}},
	})
	f.Subject, f.Order = []int32{0, 0, 1}, &at
	for source, expected := range map[string]string{
		`at + 1/24`:                        "2024-02-01 00:30:00|1969-12-31 01:10:00|",
		`(at + 0.1 + 0.2) - at`:            "0.3|0.3|",
		`round((at - day) * 1440)`:         "1410|-1430|",
		`day - "2024-01-30 18:00" == 0.25`: "true|false|false",
		`date(at)`:                         "2024-01-31|1969-12-31|",
		`hour(at) + year(at)`:              "2047|1969|",
		`at == day`:                        "true|false|",
		`at <= "2024-01-31"`:               "true|true|",
		`at > "2024-01-31T23:29"`:          "true|false|",
		`max(day, at)`:                     "2024-01-31 23:30:00|1970-01-01 00:00:00|",
		`at ?? day`:                        "2024-01-31 23:30:00|1969-12-31 00:10:00|1970-01-01 00:00:00",
		`datetime(day, clock)`:             "2024-01-31 08:30:00|1970-01-01 23:59:59|",
		`round(elapsed() * 1440) % 1440`:   "1400|0|",
	} {
		result, err := mustParse(t, source).EvaluateRows(f)
		if actual := formatColumn(result.Column); err != nil || actual != expected {
			t.Errorf("%s: actual %s (%v), expected %s", source, actual, err, expected)
		}
	}
}
