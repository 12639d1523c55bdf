package icd

import (
	"strings"
	"testing"
)

func TestExpandHierarchy(t *testing.T) {
	for system, cases := range map[System]map[string]string{
		ICD9: {
			"250.11": "250.11 250.1 250", "25011": "250.11 250.1 250", "250.10": "250.10 250.1 250", "250.": "250",
			"042": "042", "0420": "042.0 042", " v45.11 ": "V45.11 V45.1 V45", "V4511": "V45.11 V45.1 V45", //nolint:gocritic // the surrounding spaces are intentional
			"E8490": "E849.0 E849", "E849": "E849",
			"42": "", "39.95": "", "250.111": "", "N18.6": "", "E11.9": "", "": "",
		},
		ICD10: {
			"E11.22": "E11.22 E11.2 E11", "e1122": "E11.22 E11.2 E11", "C7A.00": "C7A.00 C7A.0 C7A",
			"S01.01XA": "S01.01XA S01.01 S01.0 S01", "W19.XXXA": "W19.XXXA W19", "I10X": "I10", "X50": "X50",
			"QA0.0101": "QA0.0101 QA0.010 QA0.01 QA0.0 QA0", "B02.2†": "B02.2 B02", "H36*": "H36", "E10.3+": "E10.3 E10", "U07.2!": "U07.2 U07", "J45.-": "J45",
			"250.1": "", "E1": "", "N18..6": "",
		},
	} {
		for code, expected := range cases {
			if actual := strings.Join(system.ExpandHierarchy(code), " "); actual != expected {
				t.Errorf("%q gives %q, expected %q", code, actual, expected)
			}
		}
	}
}
