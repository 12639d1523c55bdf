package typeinfer

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for hosts without a time zone database
)

// LoadTimeZone returns the zone with an IANA name, or with a fixed offset such as +01:00. It rejects names that depend on the host.
func LoadTimeZone(name string) (*time.Location, error) {
	if offset, ok := parseOffset(name); ok {
		return time.FixedZone(name, int(offset/time.Second)), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || strings.HasPrefix(strings.ToLower(name), "local") {
		return nil, fmt.Errorf("unknown time zone %q", name)
	}
	return zone, nil
}
