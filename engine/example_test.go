package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/phenoloom/phenoloom"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/stages/all"
)

// writeStudy writes a study and its data to a temporary directory, and returns the study's path.
func writeStudy() (path string, cleanUp func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range map[string]string{
		"labs.csv":   "id,bili\n1,0.6\n2,3.4\n3,1.9\n",
		"study.yaml": "version: 1\nsteps:\n  labs: {stage: read, path: labs.csv, subject: id}\n  high: {stage: filter, data: labs, where: bili > 1.2}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			log.Fatal(err)
		}
	}
	return filepath.Join(dir, "study.yaml"), func() { os.RemoveAll(dir) }
}

func ExamplePlan_Run() {
	study, cleanUp := writeStudy()
	defer cleanUp()
	plan, err := engine.New(all.Stages(), nil).Load(study, engine.Overrides{})
	if err != nil {
		panic(err)
	}
	for range 2 {
		result, err := plan.Run(context.Background(), engine.Options{})
		if err != nil {
			panic(err)
		}
		table, err := result.Table("high")
		if err := errors.Join(err, result.Close()); err != nil {
			panic(err)
		}
		fmt.Println(table.Len, "rows,", result.Steps[1].FormatStatus())
	}
	// Output:
	// 2 rows, computed
	// 2 rows, cached
}

func ExamplePlan_Verify() {
	study, cleanUp := writeStudy()
	defer cleanUp()
	ctx := context.Background()
	result, err := phenoloom.Run(ctx, study, engine.Options{}) // writes study.lock
	if err != nil {
		panic(err)
	}
	defer result.Close()
	fmt.Println(phenoloom.Verify(ctx, study, engine.Options{}))

	if err := os.WriteFile(filepath.Join(filepath.Dir(study), "labs.csv"), []byte("id,bili\n1,7.5\n"), 0o600); err != nil {
		panic(err)
	}
	recorded, err := lock.Read(result.LockUpdate.Path)
	if err != nil {
		panic(err)
	}
	plan, err := phenoloom.New().Load(study, engine.Overrides{})
	if err != nil {
		panic(err)
	}
	verification, err := plan.Verify(ctx, recorded, engine.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(verification.Differs(), verification.Differences.FindRootCause().Step)
	// Output:
	// <nil>
	// true labs
}
