package pipeline

import "testing"

// A single_file replaces the old file only after a complete reading.
func TestARunWithoutInputsIsNoCompleteReading(t *testing.T) {
	in := new(Pipeline).startIntake(t.Context(), nil)
	if <-in.jobs; in.complete || in.err != nil {
		t.Errorf("complete is %t, and the error %v", in.complete, in.err)
	}
}
