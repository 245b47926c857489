package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/controller/survey"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

const (
	// An object is restless if it has had this many generations, and on average one in each restlessInterval.
	restlessGeneration = 10
	restlessInterval   = 2 * time.Hour
	// repeatedEvents is how often the very same scaling must have happened.
	repeatedEvents = 2

	listedSigns  = 10
	listedEvents = 4
	listedFields = 3
)

// Sign is what the cluster already shows of an object that may be fought over, or that the user has named.
type Sign struct {
	Object     v1.ObjectRef `json:"object"`
	Generation int64        `json:"generation,omitempty"`
	Created    time.Time    `json:"created"`
	Events     []Event      `json:"events,omitempty"`
	Owners     []Owner      `json:"owners,omitempty"`
}

// Event is a scaling that has happened more than once.
type Event struct {
	Message string    `json:"message"`
	Count   int32     `json:"count"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
}

// Owner is an entry of managedFields.
type Owner struct {
	Manager     string    `json:"manager"`
	Subresource string    `json:"subresource,omitempty"`
	LastWrite   time.Time `json:"lastWrite,omitzero"`
	// Fields has the first few of its Count.
	Fields []string `json:"fields"`
	Count  int      `json:"count"`
}

// findSigns returns those of the named objects, and of the few others that look worst.
func findSigns(ctx context.Context, client *kube.Client, namespace string, all followers) []Sign {
	events := repeatedScaling(ctx, client, namespace)
	versions := all.versions()
	slices.SortFunc(versions, func(a, b *version) int {
		return cmp.Or(cmp.Compare(len(events[b.uid]), len(events[a.uid])), cmp.Compare(a.interval(), b.interval()))
	})
	signs := []Sign{}
	for _, v := range versions {
		restless := v.generation >= restlessGeneration && v.interval() < restlessInterval
		suspicious := restless || events[v.uid] != nil
		hasRoom := suspicious && len(signs) < listedSigns
		if hasRoom || all.isNamed(v.id) {
			signs = append(signs, Sign{
				Object: v.id.ObjectRef, Generation: v.generation, Created: v.created, Events: events[v.uid], Owners: v.owners(),
			})
		}
	}
	return signs
}

// interval is the mean time from one generation to the next.
func (v *version) interval() time.Duration {
	return time.Since(v.created) / time.Duration(max(v.generation, 1))
}

// repeatedScaling returns the Events by their objects' UIDs. They are only a hint, so a user who may not read them does without.
func repeatedScaling(ctx context.Context, client *kube.Client, namespace string) map[string][]Event {
	events := map[string][]Event{}
	_ = survey.Each(ctx, client, object.Core("Event", namespace, ""), "reason=ScalingReplicaSet", func(e corev1.Event) {
		uid := string(e.InvolvedObject.UID)
		if e.Count >= repeatedEvents && len(events[uid]) < listedEvents {
			events[uid] = append(events[uid], Event{Message: e.Message, Count: e.Count, First: e.FirstTimestamp.Time, Last: e.LastTimestamp.Time})
		}
	})
	return events
}

func (v *version) owners() (owners []Owner) {
	for _, entry := range field.OwnersOf(v.tree()) {
		if entry.Subresource == "status" {
			continue
		}
		var paths []string
		entry.Fields().Leaves().Iterate(func(path field.Path) { paths = append(paths, field.Format(path)) })
		// The shortest paths say the most, and .spec.replicas is among them.
		slices.SortFunc(paths, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
		written, _ := time.Parse(time.RFC3339, entry.Time) // An entry need not have a time.
		owners = append(owners, Owner{
			Manager: entry.Manager, Subresource: entry.Subresource, LastWrite: written,
			Fields: paths[:min(len(paths), listedFields)], Count: len(paths),
		})
	}
	return owners
}

func printSigns(p *output.Printer, signs []Sign) {
	if len(signs) == 0 {
		return
	}
	p.Paragraph(0, output.Bold, "What the cluster already shows")
	for _, s := range signs {
		p.Linef("")
		p.Hanging(2, output.Plain, output.Text(s.describe()))
		for _, e := range s.Events {
			p.Hanging(4, output.Yellow, output.Text(fmt.Sprintf("%d times in %s: %s", e.Count, spell(e.Last.Sub(e.First)), e.Message)))
		}
		for _, owner := range s.Owners {
			p.Hanging(4, output.Plain, output.Text(owner.describe()))
		}
	}
	p.Linef("")
}

func (s Sign) describe() string {
	age := time.Since(s.Created)
	if s.Generation < 2 {
		return fmt.Sprintf("%s is %s old.", s.Object, spell(age))
	}
	changes := s.Generation - 1
	return fmt.Sprintf("%s has had %s in %s, or one every %s.", s.Object, output.Count(int(changes), "change"), spell(age),
		spell(age/time.Duration(changes)))
}

func (o Owner) describe() string {
	text := o.Manager + " owns " + strings.Join(o.Fields, ", ")
	if more := o.Count - len(o.Fields); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if !o.LastWrite.IsZero() {
		text += fmt.Sprintf(", and last wrote %s ago", spell(time.Since(o.LastWrite)))
	}
	return text + "."
}

// spell gives a duration as kubectl gives an age, and a short one more exactly.
func spell(d time.Duration) string {
	if d < time.Second {
		return max(d, 0).Round(time.Millisecond).String()
	}
	return duration.HumanDuration(d.Round(time.Second))
}
