package addons_test

import (
	"testing"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestAChartSeesTheDigestThatFluxAddedToItsVersion(t *testing.T) {
	in := printing("{{ .Chart.Version }}").input(t)
	for wanted, seen := range map[string]string{"1.0.0+0123456789ab": "1.0.0+0123456789ab", "1.0.0+b1": "1.0.0", "": "1.0.0"} {
		var err error
		in.Archive, err = addons.Open(v1.Chart{Version: wanted}, in.Archive.Data)
		check(t, err)
		expect(t, printed(t, in), seen)
	}
}
