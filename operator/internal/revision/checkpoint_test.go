package revision

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

func scaledStatus(objects int, name func(int) string) *v1.AddonStatus {
	status := &v1.AddonStatus{Revision: 7, Phase: "Complete", HooksDone: []string{"pre-upgrade/0/migrate"}}
	for i := range objects {
		status.Yielded = append(status.Yielded, v1.YieldedField{
			Object: v1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "tenants", Name: name(i)},
			Path:   ".spec.replicas", To: "scaler", Reason: ownership.ScaleSubresource,
		})
	}
	return status
}

func TestACheckpointHoldsACountForEveryObjectThatAChartMayHave(t *testing.T) {
	for _, objects := range []int{1, 5000} {
		status := scaledStatus(objects, func(i int) string { return fmt.Sprintf("worker-%.16x", sha256.Sum256(fmt.Append(nil, i))) })
		text := checkpointOf(status)
		if diff := cmp.Diff(status, readCheckpoint([]byte(text))); diff != "" || len(text) > largestCheckpoint {
			t.Errorf("%d objects take %d bytes, and read back as:\n%.500s", objects, len(text), diff)
		}
	}
}

func TestACheckpointThatDoesNotCompressStillFitsAndHasTheHooks(t *testing.T) {
	status := scaledStatus(5000, func(i int) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i))) })
	text := checkpointOf(status)
	if read := readCheckpoint([]byte(text)); len(text) > largestCheckpoint || read == nil || !cmp.Equal(read.HooksDone, status.HooksDone) {
		t.Errorf("it takes %d bytes, or has lost the finished hooks", len(text))
	}
}

func TestAnUncompressedCheckpointIsRead(t *testing.T) {
	const stored = `{"observedGeneration":0,"revision":7,"phase":"Complete","hooksDone":["pre-upgrade/0/migrate"],"yielded":[{"object":` +
		`{"group":"apps","kind":"Deployment","namespace":"tenants","name":"web"},"path":".spec.replicas","to":"scaler","reason":"ScaleSubresource"}]}`
	status := scaledStatus(1, func(int) string { return "web" })
	if diff := cmp.Diff(status, readCheckpoint([]byte(stored))); diff != "" {
		t.Error(diff)
	}
	if text := checkpointOf(status); text != stored {
		t.Errorf("it would be written again, as %s", text)
	}
}
