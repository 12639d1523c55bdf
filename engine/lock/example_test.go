package lock_test

import (
	"fmt"

	"github.com/phenoloom/phenoloom/engine/lock"
)

func ExampleCompare() {
	newLock := func(condition string, table lock.Digest) *lock.Lock {
		return &lock.Lock{Format: lock.Format, Study: "cohort", Steps: []*lock.Step{{
			Name: "adults", Stage: "filter", Version: 1,
			Params:  map[string]lock.Value{"where": {Text: condition}},
			Digests: map[string]lock.Digest{"table": table},
		}}}
	}
	difference := lock.Compare(newLock("age >= 18", "5d41"), newLock("age >= 21", "7d79")).FindRootCause()
	fmt.Println(difference.Step, "differs; cause:", difference.Cause)
	fmt.Println(difference.InputChanges)
	fmt.Println(difference.ResultChanges)
	// Output:
	// adults differs; cause: parameter
	// [parameter where: age >= 18 → age >= 21]
	// [output table: changed]
}
