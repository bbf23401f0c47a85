// Package parallel spreads many small jobs over all cores.
package parallel

import (
	"runtime"
	"sync"
)

// For calls f with each number below n, on all cores.
func For(n int, f func(i int)) {
	var wg sync.WaitGroup
	workers := min(n, runtime.GOMAXPROCS(0))
	for first := range workers {
		wg.Go(func() {
			for i := first; i < n; i += workers {
				f(i)
			}
		})
	}
	wg.Wait()
}
