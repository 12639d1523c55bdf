package cache_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/phenoloom/phenoloom/cache"
)

// A task's record refers to its output by digest.
func Example() {
	dir, err := os.MkdirTemp("", "cache")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	store, err := cache.Open(dir)
	if err != nil {
		log.Panic(err)
	}
	defer store.Close()

	key := cache.Key(cache.Sum([]byte("stage, parameters and inputs")))
	_, err = store.Record(key)
	fmt.Println("miss:", errors.Is(err, cache.ErrMiss))

	digest, err := store.Put([]byte("output"))
	if err := errors.Join(err, store.SetRecord(key, digest[:])); err != nil {
		log.Panic(err)
	}
	record, err := store.Record(key)
	if err != nil {
		log.Panic(err)
	}
	output, err := store.Get(cache.Digest(record))
	fmt.Println(string(output), err)
	// Output:
	// miss: true
	// output <nil>
}
