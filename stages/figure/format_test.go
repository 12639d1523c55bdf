package figure

import (
	"fmt"
	"math"
	"testing"
)

func TestPAndNumberFormatting(t *testing.T) {
	for expected, value := range map[string]fmt.Stringer{
		"0.728": PValue(0.7279), "<0.001": PValue(0.0009), "–": Number(math.NaN()), "0": Number(0),
		"1904": Number(1903.8), "100": Number(99.97), "-22.0": Number(-22.01), "0.00123": Number(0.001234), "1.23e-05": Number(1.234e-5),
	} {
		if actual := value.String(); actual != expected {
			t.Errorf("%#v.String() = %q, expected %q", value, actual, expected)
		}
	}
}
