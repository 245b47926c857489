---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    ballast.sh/schema-revision: "4"
    controller-gen.kubebuilder.io/version: v0.22.0
  name: addons.ballast.sh
spec:
  group: ballast.sh
  names:
    kind: Addon
    listKind: AddonList
    plural: addons
    shortNames:
    - ballast
    singular: addon
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: integer
    - jsonPath: .spec.chart.name
      name: Chart
      type: string
    - jsonPath: .status.chart.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: Addon is a Helm chart that Ballast keeps at its declared state.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what should run.
            properties:
              adopt:
                description: Adopt takes over existing objects that no other Addon
                  holds.
                type: boolean
              canary:
                description: Canary says how the new pod of each DaemonSet is tried
                  on one node first. That is on by default.
                properties:
                  duration:
                    description: Duration is how long the new pod must stay ready,
                      with no harm to its node. It defaults to 30s.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector has the labels of the nodes that may
                      go first.
                    type: object
                  skip:
                    description: Skip turns canaries off.
                    type: boolean
                type: object
              chart:
                description: Chart says where the chart comes from.
                properties:
                  digest:
                    description: Digest pins the archive, as sha256:HEX.
                    pattern: ^(sha256:[a-f0-9]{64})?$
                    type: string
                  format:
                    description: 'Format is Helm, the default, or Manifests for YAML
                      or JSON that is not run as a template: one file, or a .tar.gz
                      or .zip of them.'
                    enum:
                    - Helm
                    - Manifests
                    type: string
                  from:
                    description: From is a Secret or ConfigMap that holds the archive
                      or the manifests.
                    properties:
                      key:
                        description: Key defaults to chart.tgz, and for manifests
                          to manifests.yaml.
                        type: string
                      kind:
                        description: Kind is Secret or ConfigMap.
                        enum:
                        - Secret
                        - ConfigMap
                        type: string
                      name:
                        description: Name is the object's name.
                        minLength: 1
                        type: string
                      namespace:
                        description: Namespace defaults to spec.namespace.
                        type: string
                    required:
                    - kind
                    - name
                    type: object
                  name:
                    description: Name is the chart's name.
                    minLength: 1
                    type: string
                  passCredentials:
                    description: PassCredentials also sends the credentials to an
                      archive's address in index.yaml that is on another host.
                    type: boolean
                  plainHTTP:
                    description: PlainHTTP reaches an oci:// registry without TLS.
                    type: boolean
                  provider:
                    description: Provider logs in to that cloud's oci:// registry
                      with the operator's workload identity.
                    enum:
                    - aws
                    - azure
                    - gcp
                    type: string
                  repository:
                    description: Repository is an https://, http:// or oci:// address.
                    type: string
                  secretRef:
                    description: SecretRef is a Secret with any of username and password,
                      .dockerconfigjson, ca.crt, and tls.crt with tls.key.
                    properties:
                      name:
                        description: Name is the Secret's name.
                        minLength: 1
                        type: string
                      namespace:
                        description: Namespace defaults to spec.namespace.
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: URL is the https:// or http:// address of one archive,
                      or of one file of manifests. It needs digest.
                    type: string
                  verify:
                    description: Verify requires a signature before a revision is
                      made. Repairs and rollbacks never depend on it.
                    properties:
                      matchOIDCIdentity:
                        description: MatchOIDCIdentity lists who may sign with cosign
                          and no key.
                        items:
                          description: OIDCIdentity is two regular expressions, each
                            of which must match the whole of its part of a signing
                            certificate.
                          properties:
                            issuer:
                              description: Issuer matches the OIDC issuer.
                              minLength: 1
                              type: string
                            subject:
                              description: Subject matches the signer, such as an
                                email address or a workflow.
                              minLength: 1
                              type: string
                          required:
                          - issuer
                          - subject
                          type: object
                        maxItems: 32
                        type: array
                      provider:
                        description: Provider is cosign, or pgp for Helm's .prov files.
                        enum:
                        - cosign
                        - pgp
                        type: string
                      secretRef:
                        description: |-
                          SecretRef is a Secret with public keys: *.pub for cosign, and *.gpg or *.asc for pgp.
                          With matchOIDCIdentity, it has trusted_root.json, in place of the public Sigstore's.
                        properties:
                          name:
                            description: Name is the Secret's name.
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace defaults to spec.namespace.
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - provider
                    type: object
                  version:
                    description: Version is an exact version. Without one, the addon
                      gets the newest and then keeps it. For manifests it is only
                      a label.
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: give repository or from, not both
                  rule: '!(has(self.from) && has(self.repository) && size(self.repository)
                    > 0)'
              checks:
                description: Checks ask whether the addon works, beside those that
                  the chart brings. One that fails, fails the revision.
                items:
                  description: Check asks whether the addon works. It has one of dns,
                    http, api, lease, job, helmTests and skip.
                  properties:
                    api:
                      description: API lists objects of an API that the addon serves.
                      properties:
                        apiVersion:
                          description: APIVersion, such as metrics.k8s.io/v1beta1,
                            is that of one of the addon's APIServices.
                          type: string
                        resource:
                          description: Resource is a plural, such as nodes.
                          type: string
                      required:
                      - apiVersion
                      - resource
                      type: object
                    dns:
                      description: DNS resolves names.
                      properties:
                        names:
                          description: Names are full names, with no search path.
                          items:
                            type: string
                          maxItems: 32
                          type: array
                        port:
                          description: Port is the Service's. It defaults to 53.
                          format: int32
                          type: integer
                        service:
                          description: Service is one of the addon's.
                          type: string
                        type:
                          description: Type is A, AAAA, CNAME, MX, NS, PTR, SOA, SRV
                            or TXT. It defaults to A.
                          type: string
                      required:
                      - names
                      - service
                      type: object
                    every:
                      description: Every repeats a dns or http check after the rollout,
                        at this interval of a second or more.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                    helmTests:
                      description: HelmTests runs the chart's test hooks. Adding or
                        removing it renders the chart again.
                      type: object
                    http:
                      description: HTTP sends a GET.
                      properties:
                        path:
                          description: Path defaults to /. It may have a query.
                          type: string
                        port:
                          description: Port is the Service's. It defaults to its first
                            TCP port.
                          format: int32
                          type: integer
                        scheme:
                          description: Scheme is HTTP, the default, or HTTPS. As in
                            a kubelet's probe, the certificate is not verified.
                          type: string
                        service:
                          description: Service is one of the addon's.
                          type: string
                        status:
                          description: Status defaults to 200. A redirect is not followed.
                          format: int32
                          type: integer
                      required:
                      - service
                      type: object
                    job:
                      description: Job runs a command in a pod.
                      properties:
                        command:
                          description: Command defaults to the image's own.
                          items:
                            type: string
                          type: array
                        image:
                          description: Image is the container's.
                          type: string
                        serviceAccountName:
                          description: ServiceAccountName gives the pod that account's
                            token and pull secrets. Without it, the pod has no token.
                          type: string
                      required:
                      - image
                      type: object
                    lease:
                      description: Lease wants one of the addon's pods to be the leader.
                      properties:
                        name:
                          description: Name is the Lease's, in spec.namespace.
                          type: string
                      required:
                      - name
                      type: object
                    name:
                      description: Name tells the check from others. It replaces a
                        check of that name that the chart or the last healthy revision
                        has.
                      maxLength: 300
                      minLength: 1
                      type: string
                    optional:
                      description: Optional makes the check count only against a revision
                        before which it passed.
                      type: boolean
                    required:
                      description: Required holds a revision up while the check cannot
                        be asked, and fails it after spec.timeout.
                      type: boolean
                    skip:
                      description: Skip turns off the check of this name. The name
                        cluster stands for all of the cluster's own checks, with their
                        soak and their turn.
                      type: boolean
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
              deletionPolicy:
                default: Orphan
                description: DeletionPolicy says whether deleting the Addon leaves
                  its objects running, or deletes them.
                enum:
                - Orphan
                - Delete
                type: string
              dependsOn:
                description: DependsOn lists the Addons that must be Ready before
                  a new revision starts. Repairs never wait.
                items:
                  description: Dependency names another Addon.
                  properties:
                    name:
                      description: Name is the Addon's name.
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                type: array
              drift:
                default: Repair
                description: Drift says whether an edit by someone else is repaired,
                  or only reported.
                enum:
                - Repair
                - Report
                type: string
              healthCheckExprs:
                description: HealthCheckExprs replace the usual health rules for some
                  kinds.
                items:
                  description: HealthCheckExpr says in CEL when the objects of one
                    kind are healthy. An object's top-level fields are its variables.
                  properties:
                    apiVersion:
                      description: APIVersion gives the kind's group. The version
                        is not compared.
                      type: string
                    current:
                      description: Current is true of a healthy object. With "true",
                        nothing waits for the kind.
                      maxLength: 4096
                      type: string
                    failed:
                      description: Failed is true of an object that fails the revision.
                        It is evaluated second.
                      maxLength: 4096
                      type: string
                    inProgress:
                      description: InProgress is true of an object that needs time.
                        It is evaluated first.
                      maxLength: 4096
                      type: string
                    kind:
                      description: Kind is the objects' kind.
                      type: string
                  required:
                  - apiVersion
                  - current
                  - kind
                  type: object
                maxItems: 64
                type: array
              ignore:
                description: Ignore lists fields that are set when an object is created,
                  and then left to others.
                items:
                  description: IgnoreRule leaves fields to others.
                  properties:
                    paths:
                      description: Paths are made of .field, ["any.key"] and [key=value,...].
                      items:
                        type: string
                      minItems: 1
                      type: array
                    target:
                      description: Target selects the objects.
                      properties:
                        group:
                          description: Group is the API group.
                          type: string
                        kind:
                          description: Kind is the objects' kind.
                          type: string
                        name:
                          description: Name is the objects' name.
                          type: string
                        namespace:
                          description: Namespace is the objects' namespace.
                          type: string
                      type: object
                  required:
                  - paths
                  type: object
                type: array
              kubernetes:
                description: |-
                  Kubernetes says what to run on each version of Kubernetes. The first entry that matches the cluster's version applies.
                  If none does, the revision that runs stays, and the addon is Unsupported.
                items:
                  description: KubernetesEntry is what an addon runs on some versions
                    of Kubernetes. One with only a version says that the spec works
                    there as it is.
                  properties:
                    chartDigest:
                      description: ChartDigest replaces chart.digest. If that is set,
                        an entry with another chartVersion needs its own.
                      pattern: ^(sha256:[a-f0-9]{64})?$
                      type: string
                    chartVersion:
                      description: ChartVersion replaces chart.version.
                      type: string
                    values:
                      description: Values are merged over all the others.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    version:
                      description: Version is a minor version such as "1.34", or a
                        range such as ">=1.35 <1.37". A vendor's suffix on the cluster's
                        version is ignored.
                      maxLength: 200
                      minLength: 1
                      type: string
                  required:
                  - version
                  type: object
                maxItems: 32
                type: array
              namespace:
                default: kube-system
                description: Namespace is the release's namespace. It is created if
                  it is missing, and cannot be changed.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: namespace is immutable
                  rule: self == oldSelf
              onFailure:
                default: Rollback
                description: OnFailure says whether a failed upgrade is rolled back,
                  or held as it is.
                enum:
                - Rollback
                - Hold
                type: string
              patches:
                description: Patches change the rendered objects, in order.
                items:
                  description: Patch changes rendered objects, as in kustomize.
                  properties:
                    patch:
                      description: Patch is a strategic merge patch or a JSON patch,
                        in YAML or JSON.
                      type: string
                    target:
                      description: Target selects the objects. A strategic merge patch
                        without one names its own object.
                      properties:
                        group:
                          description: Group is the API group.
                          type: string
                        kind:
                          description: Kind is the objects' kind.
                          type: string
                        name:
                          description: Name is the objects' name.
                          type: string
                        namespace:
                          description: Namespace is the objects' namespace.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
              recreate:
                description: |-
                  Recreate lists the objects that may be deleted and made again when an immutable field changes.
                  A workload keeps its claims, and its pods if the new selector picks them.
                items:
                  description: Target selects objects. What is left out matches anything.
                  properties:
                    group:
                      description: Group is the API group.
                      type: string
                    kind:
                      description: Kind is the objects' kind.
                      type: string
                    name:
                      description: Name is the objects' name.
                      type: string
                    namespace:
                      description: Namespace is the objects' namespace.
                      type: string
                  type: object
                type: array
              releaseName:
                description: ReleaseName is the chart's .Release.Name. It defaults
                  to the Addon's name, and cannot be changed.
                maxLength: 53
                type: string
              replaces:
                description: |-
                  Replaces lists a former installer's objects that the chart has under other names.
                  With adopt, they are pruned once the first revision is healthy.
                items:
                  description: ObjectRef identifies one object, in whichever API version.
                  properties:
                    group:
                      description: Group is the API group, empty for the core group.
                      type: string
                    kind:
                      description: Kind is the object's kind.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              soak:
                description: Soak is how long a healthy revision is watched for failed
                  checks, restarts and lost readiness. It replaces the chart's.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
              suspend:
                description: Suspend stops every write to the addon's objects.
                type: boolean
              timeout:
                default: 5m
                description: Timeout is how long a revision may go without progress
                  before it fails, such as 90s or 10m.
                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                type: string
              trial:
                description: |-
                  Trial lists the workloads of which one new pod must start and pass the checks before an upgrade changes anything live.
                  It replaces the chart's list, so an empty one turns trials off. A DaemonSet gets a canary instead.
                items:
                  description: Target selects objects. What is left out matches anything.
                  properties:
                    group:
                      description: Group is the API group.
                      type: string
                    kind:
                      description: Kind is the objects' kind.
                      type: string
                    name:
                      description: Name is the objects' name.
                      type: string
                    namespace:
                      description: Namespace is the objects' namespace.
                      type: string
                  type: object
                type: array
              values:
                description: Values are merged over valuesFrom.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: ValuesFrom lists Secrets and ConfigMaps that hold values.
                  They are watched, and merged in order.
                items:
                  description: ValuesSource is one key of a Secret or ConfigMap that
                    holds values.
                  properties:
                    key:
                      description: Key defaults to values.yaml.
                      type: string
                    kind:
                      description: Kind is Secret or ConfigMap.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    name:
                      description: Name is the object's name.
                      minLength: 1
                      type: string
                    namespace:
                      description: Namespace defaults to spec.namespace.
                      type: string
                    optional:
                      description: Optional lets the object or the key be missing.
                      type: boolean
                    targetPath:
                      description: TargetPath, such as auth.password, takes the key's
                        content as one string instead of a values file.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              valuesYAML:
                description: ValuesYAML is a values file, merged over values. It keeps
                  the nulls that a merge patch drops from values.
                type: string
              windows:
                description: Windows are the times at which a new revision may start.
                  A first install, repairs and rollbacks never wait.
                items:
                  description: Window is a recurring time for changes.
                  properties:
                    duration:
                      description: Duration is how long it stays open, such as 3h.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                    schedule:
                      description: Schedule is when it opens, as five fields of cron,
                        such as "0 2 * * 1-4".
                      maxLength: 200
                      type: string
                    timeZone:
                      description: TimeZone is the schedule's, such as Europe/Berlin.
                        It defaults to UTC.
                      maxLength: 64
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                maxItems: 16
                type: array
            required:
            - chart
            type: object
            x-kubernetes-validations:
            - message: releaseName is immutable
              rule: has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName)
                || self.releaseName == oldSelf.releaseName)
          status:
            default: {}
            description: Status is what runs.
            properties:
              acknowledged:
                description: Acknowledged holds the last value of each request annotation
                  that was acted on.
                properties:
                  check:
                    description: Check is a value of ballast.sh/check.
                    type: string
                  freeze:
                    description: Freeze is the value of ballast.sh/freeze, while that
                      holds.
                    type: string
                  retry:
                    description: Retry is a value of ballast.sh/retry.
                    type: string
                  rollback:
                    description: Rollback is a value of ballast.sh/rollback.
                    type: string
                  suspendObjects:
                    description: SuspendObjects is the value of ballast.sh/suspend-objects,
                      less what has ended.
                    type: string
                  suspendUntil:
                    description: SuspendUntil is the value of ballast.sh/suspend-until,
                      while the addon is suspended.
                    type: string
                type: object
              added:
                description: Added lists fields that someone has added with kubectl.
                  The chart does not set them, so no repair removes them.
                items:
                  description: AddedField is a field that someone has added by hand.
                  properties:
                    manager:
                      description: Manager is the field manager that wrote it.
                      type: string
                    object:
                      description: Object holds the field.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    path:
                      description: Path is the field.
                      type: string
                  required:
                  - manager
                  - object
                  - path
                  type: object
                type: array
              canaries:
                description: Canaries says how far the canaries of that revision's
                  DaemonSets have come.
                items:
                  description: CanaryStatus is how far one DaemonSet's canary has
                    come.
                  properties:
                    lostNode:
                      description: LostNode is one that was chosen before, and was
                        then drained or deleted.
                      type: string
                    message:
                      description: Message says why it was skipped.
                      type: string
                    node:
                      description: Node is the one that goes first.
                      type: string
                    object:
                      description: Object is the DaemonSet.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    pod:
                      description: Pod is the name of the new pod on the node, once
                        there is one.
                      type: string
                    templateHash:
                      description: TemplateHash is that pod's controller-revision-hash.
                      type: string
                    verdict:
                      description: Verdict is Passed, or Unverified if the canary
                        was skipped. A canary that fails is in failure.
                      type: string
                  required:
                  - object
                  type: object
                type: array
              chart:
                description: Chart is the newest revision's chart.
                properties:
                  appVersion:
                    description: AppVersion is the version of the program that the
                      chart runs.
                    type: string
                  digest:
                    description: Digest is the archive's, as sha256:HEX.
                    type: string
                  name:
                    description: Name is the chart's name.
                    type: string
                  newerVersion:
                    description: NewerVersion is set when the operator has a newer
                      version of this built-in chart.
                    type: string
                  version:
                    description: Version is the chart's version.
                    type: string
                required:
                - name
                type: object
              checks:
                description: Checks has the verdicts of that revision's checks and
                  trials.
                items:
                  description: CheckStatus is how a check stands for one target.
                  properties:
                    baseline:
                      description: Baseline is the verdict from before the newest
                        revision was applied.
                      type: string
                    digest:
                      description: Digest tells apart checks of one name.
                      type: string
                    message:
                      description: Message says what was asked and what came back,
                        unless the check passed.
                      type: string
                    name:
                      description: Name is the check's, or for a trial the workload's.
                      type: string
                    optional:
                      description: Optional is set if it counts only against a revision
                        before which it passed.
                      type: boolean
                    revision:
                      description: Revision is set for a check that only the last
                        healthy revision has, to that revision's number.
                      format: int64
                      type: integer
                    target:
                      description: Target is Pods or Service for a dns or http check,
                        Trial for a trial pod, and Cluster for one of the cluster's
                        own checks.
                      type: string
                    verdict:
                      description: Verdict is Passed, Failed, or Unverified if it
                        could not be asked. It is empty until there is one.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              conditions:
                description: Conditions are Ready, Available, Reconciling, Stalled,
                  Contested, Drifted, Suspended, Unverified and Unsupported.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              contested:
                description: Contested lists the fields that are being fought over.
                items:
                  description: ContestedField is a field that is being fought over.
                  properties:
                    candidates:
                      description: Candidates are the workloads that may be behind
                        those managers, the likeliest first.
                      items:
                        description: Candidate is a workload that may write an object
                          under a field manager's name.
                        properties:
                          manager:
                            description: Manager is the field manager.
                            type: string
                          workload:
                            description: Workload may write the object, or is an autoscaler
                              that targets it.
                            properties:
                              group:
                                description: Group is the API group, empty for the
                                  core group.
                                type: string
                              kind:
                                description: Kind is the object's kind.
                                type: string
                              name:
                                description: Name is the object's name.
                                type: string
                              namespace:
                                description: Namespace is empty for a cluster-scoped
                                  object.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                        required:
                        - manager
                        - workload
                        type: object
                      type: array
                    managers:
                      description: Managers are the field managers, other than Ballast,
                        that keep writing it.
                      items:
                        type: string
                      type: array
                    object:
                      description: Object holds the field.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    path:
                      description: Path is the field.
                      type: string
                  required:
                  - managers
                  - object
                  - path
                  type: object
                type: array
              deferred:
                description: Deferred is set while a new revision may not start.
                properties:
                  by:
                    description: By is Window, Freeze, or Suspension if the revision
                      would change a suspended object.
                    type: string
                  until:
                    description: Until is when that ends, and for a freeze when a
                      window is next open after it. It is absent if someone has to
                      end it.
                    format: date-time
                    type: string
                required:
                - by
                type: object
              failure:
                description: Failure says why that revision failed.
                properties:
                  message:
                    description: Message names the object and the cause.
                    type: string
                  reason:
                    description: Reason is one word, as in a condition.
                    type: string
                required:
                - message
                - reason
                type: object
              healthyRevision:
                description: HealthyRevision is the last revision that became healthy,
                  and that was not rolled back from.
                format: int64
                type: integer
              hooksDone:
                description: HooksDone lists that revision's hooks that have finished,
                  and will not run again.
                items:
                  type: string
                type: array
              jobs:
                description: Jobs lists that revision's Jobs with a TTL that have
                  finished, and will not run again.
                items:
                  description: JobStatus is the outcome of a Job.
                  properties:
                    failed:
                      description: Failed is set unless it succeeded.
                      type: boolean
                    object:
                      description: Object is the Job.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - object
                  type: object
                type: array
              kubeVersion:
                description: KubeVersion is the server version that the revision is
                  right for.
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pending:
                description: Pending is what is left to do about the requests that
                  were acted on.
                properties:
                  override:
                    description: Override is the generation whose revision may start
                      in spite of windows and a freeze.
                    format: int64
                    type: integer
                  prune:
                    description: Prune is set while the revision's leftovers stay,
                      because it is not known whether another Addon adopts them.
                    type: boolean
                  resume:
                    description: Resume is set while a resumed addon goes to a changed
                      spec. Nothing is repaired until then.
                    type: boolean
                  retry:
                    description: 'Retry is set until a retry has made its revision:
                      Stored uses the one that failed, and Render renders afresh.'
                    type: string
                type: object
              phase:
                description: |-
                  Phase is how far that revision has come: Baseline, Trial, PreHooks, Applying, Canary, Starting, PostHooks, Waiting, Checking, Soaking,
                  Pruning, Rechecking or Complete; and Deleting while the addon is uninstalled.
                type: string
              previousRevision:
                description: PreviousRevision is the last healthy one before the newest,
                  to which a rollback goes unless it is told another.
                format: int64
                type: integer
              revision:
                description: Revision is the newest revision. A rollback is a new
                  revision too.
                format: int64
                type: integer
              rolledBackTo:
                description: RolledBackTo is the revision whose objects the newest
                  one restores.
                format: int64
                type: integer
              running:
                description: Running is the earlier revision that still runs, until
                  the newest one's objects are all written and healthy.
                properties:
                  chart:
                    description: Chart is what it was rendered from.
                    properties:
                      appVersion:
                        description: AppVersion is the version of the program that
                          the chart runs.
                        type: string
                      digest:
                        description: Digest is the archive's, as sha256:HEX.
                        type: string
                      name:
                        description: Name is the chart's name.
                        type: string
                      newerVersion:
                        description: NewerVersion is set when the operator has a newer
                          version of this built-in chart.
                        type: string
                      version:
                        description: Version is the chart's version.
                        type: string
                    required:
                    - name
                    type: object
                  revision:
                    description: Revision is its number.
                    format: int64
                    type: integer
                required:
                - revision
                type: object
              signature:
                description: Signature says who has signed the newest revision's chart,
                  once it has passed chart.verify.
                properties:
                  policy:
                    description: Policy is a digest of chart.verify and its keys.
                      When that changes, the chart is verified again.
                    type: string
                  signer:
                    description: Signer names the key, or the identity and its issuer.
                    type: string
                type: object
              sources:
                description: Sources lists each object of valuesFrom, chart.from and
                  chart.verify as it was seen. Editing one bumps no generation.
                items:
                  description: SourceStatus is a Secret or ConfigMap as it was seen.
                    A missing one has no UID.
                  properties:
                    kind:
                      description: Kind is Secret or ConfigMap.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is the object's namespace.
                      type: string
                    resourceVersion:
                      description: ResourceVersion is the object's resourceVersion.
                      type: string
                    uid:
                      description: UID is the object's UID.
                      type: string
                  required:
                  - kind
                  - name
                  - namespace
                  type: object
                type: array
              suspendedObjects:
                description: SuspendedObjects lists the objects that are left alone,
                  while the rest of the addon is managed.
                items:
                  description: SuspendedObject is an object that is not written to.
                  properties:
                    object:
                      description: Object is that object.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    until:
                      description: Until is when Ballast manages it again, unless
                        that takes addonctl resume.
                      format: date-time
                      type: string
                  required:
                  - object
                  type: object
                type: array
              undone:
                description: Undone is the revision that the newest one rolls back
                  from.
                properties:
                  chart:
                    description: Chart is what it was rendered from.
                    properties:
                      appVersion:
                        description: AppVersion is the version of the program that
                          the chart runs.
                        type: string
                      digest:
                        description: Digest is the archive's, as sha256:HEX.
                        type: string
                      name:
                        description: Name is the chart's name.
                        type: string
                      newerVersion:
                        description: NewerVersion is set when the operator has a newer
                          version of this built-in chart.
                        type: string
                      version:
                        description: Version is the chart's version.
                        type: string
                    required:
                    - name
                    type: object
                  revision:
                    description: Revision is its number.
                    format: int64
                    type: integer
                required:
                - revision
                type: object
              unlistedYields:
                description: UnlistedYields counts the yielded fields that the status
                  has no room for. They are left to others all the same.
                format: int64
                type: integer
              yielded:
                description: Yielded lists the fields that are left to someone else.
                items:
                  description: YieldedField is a field that Ballast leaves to someone
                    else.
                  properties:
                    object:
                      description: Object holds the field.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    path:
                      description: Path is the field.
                      type: string
                    reason:
                      description: |-
                        Reason is the evidence: HorizontalPodAutoscaler, ScaledObject, ProportionalAutoscaler,
                        ScaleSubresource, VerticalAutoscaler, Ignored, Placeholder for an empty value that someone has filled,
                        Grown for a volume or a list that someone has enlarged, Shared for a CRD that others use, or Lapsed once the autoscaler has gone.
                      type: string
                    to:
                      description: To names who has the field.
                      type: string
                  required:
                  - object
                  - path
                  - reason
                  - to
                  type: object
                type: array
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name becomes a label value, so it can have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
