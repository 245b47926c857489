package eventlog

import (
	"fmt"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

// BenchmarkLog reads logs in which 100 addons take turns to log one event a second. Queries go through HTTP.
func BenchmarkLog(b *testing.B) {
	for _, events := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			f := newFixture(b)
			l := f.open()
			f.fill(l, events, 100)
			middle, client := epoch.Add(time.Duration(events/2)*time.Second), serve(b, l)
			query := func(q store.Query, want int) func(*testing.B) {
				return func(b *testing.B) {
					for b.Loop() {
						equal(b, "the number of events", want, len(f.events(client, q)))
					}
				}
			}
			b.Run("Last100", query(store.Query{Addon: "a7", Limit: 100}, 100))
			b.Run("OneHour", query(store.Query{Addon: "a7", Since: middle, Until: middle.Add(time.Hour)}, 36))
			b.Run("StateAt", func(b *testing.B) {
				for b.Loop() {
					equal(b, "the number of addons", 100, len(f.at(client, middle).Addons))
				}
			})
			f.must(l.Close())
			b.Run("Start", func(b *testing.B) {
				for b.Loop() {
					f.must(Open(f.Options).Close())
				}
				b.ReportMetric(float64(l.Health().Bytes)/(1<<20), "MiB")
			})
		})
	}
}
