package version

import "testing"

func TestNormalizeVersion(t *testing.T) {
	for full, expected := range map[string]string{
		"v1.2.3":                               "v1.2.3",
		"v1.2.3-rc.1":                          "v1.2.3-rc.1",
		"v1.2.3+dirty":                         Development,
		"v0.0.0-20240229120000-0123456789ab":   Development,
		"v1.2.4-0.20240229120000-0123456789ab": Development,
		Development:                            Development,
	} {
		if actual := normalizeVersion(full); actual != expected {
			t.Errorf("normalizeVersion(%q) = %q, expected %q", full, actual, expected)
		}
	}
}
