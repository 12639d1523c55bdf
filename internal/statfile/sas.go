package statfile

import (
	"regexp"
	"strings"
	"sync"
)

// The names of SAS formats, without their width, that display a number as a date or as a date and time.
// The patterns are compiled on first use, to keep start-up fast.
var (
	sasDateFormats = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(DATE|DAY|DOWNAME|JULDAY|JULIAN|MINGUO|MONNAME|MONTH|MONYY|NENGO|QTRR?|WEEKDAT[EX]|WEEKDAY|WEEK[UVW]|WORDDAT[EX]|YEAR|YYMON|` +
			`(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(B|E|IS|ND)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX))$`)
	})
	sasDateTimeFormats = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS|ND)8601(DN|DT|DX|DZ|LX)|NLDATM[A-Z]*|EURDFDT)$`)
	})
)

// applySASFormat makes a numeric variable a Date or DateTime if its display format says so.
func (v *Variable) applySASFormat(format string) {
	switch name := strings.ToUpper(strings.TrimRight(format, "0123456789.")); {
	case v.Type != Number || name == "":
	case sasDateFormats().MatchString(name):
		v.setTimeUnit(Date, secondsPerDay, epoch1960)
	case sasDateTimeFormats().MatchString(name):
		v.setTimeUnit(DateTime, 1, epoch1960)
	}
}
