/** What `kubectl explain` says of a route, and which checks go with each field. */
import type { NextHopSpec, RouteSpec } from '../routing-table.ts';
import { ADDRESS, INTERFACE_CHARACTERS, INTERFACE_NAME, PREFIX } from './field-checks.ts';
import type { Described, FieldNotes, Notes } from './openapi.ts';
import { MAX_ROUTES, NEXT_HOP_CHECKS, NEXT_HOPS_CHECKS, ROUTE_CHECKS, ROUTES_CHECKS } from './route-checks.ts';

const HOP_FIELDS: FieldNotes<Omit<NextHopSpec, 'weight'>> = {
  gateway: {
    description: "The address of the next router, in the destination's family. A link-local one needs a dev too.",
    checks: ADDRESS,
  },
  dev: {
    description: 'The interface to send through. With no gateway, the destination is directly on its link.',
    checks: INTERFACE_NAME,
  },
  onLink: {
    description: "Takes the gateway to be on dev, whatever the addresses say. It needs both. Fairlead's addition.",
  },
};

export const ROUTE_NOTES: Notes<RouteSpec> = {
  description: 'One route. A unicast route needs a gateway, a dev, both, or nextHops.',
  checks: ROUTE_CHECKS,
  fields: {
    destination: {
      description:
        'An IPv4 or IPv6 prefix with no host bits set, such as 192.0.2.0/24. 0.0.0.0/0 is the default route.',
      checks: PREFIX,
    },
    ...HOP_FIELDS,
    type: {
      description:
        'What becomes of a packet: unicast, the default, forwards it; blackhole drops it; unreachable and prohibit ' +
        "answer with an ICMP error; throw goes on to the next rule. Only unicast has a next hop. Fairlead's addition.",
    },
    metric: {
      description:
        "Of the routes to one destination, the lowest metric wins. 0 by default, which for IPv6 is 1024. Fairlead's addition.",
    },
    source: {
      description:
        "The source address for packets that have none yet, in the destination's family. Fairlead's addition.",
      checks: ADDRESS,
    },
    mtu: { description: "The largest packet on this path in bytes, for IPv6 at least 1280. Fairlead's addition." },
    nextHops: {
      description:
        "Spreads traffic over several paths, in place of gateway, dev and onLink. For IPv6 each needs a gateway. Fairlead's addition.",
      checks: NEXT_HOPS_CHECKS,
      items: {
        description: 'One path. It needs a gateway, a dev or both.',
        checks: NEXT_HOP_CHECKS,
        fields: {
          ...HOP_FIELDS,
          dev: { ...HOP_FIELDS.dev, checks: INTERFACE_CHARACTERS },
          weight: { description: "This path's share of the flows, from 1, the default, to 256." },
        },
      },
    },
  },
};

export const ROUTES_NOTES: Described<RouteSpec[]> = {
  description: `The routes of the table, from 1 to ${MAX_ROUTES}. Two for one destination and metric must not differ.`,
  checks: ROUTES_CHECKS,
  items: ROUTE_NOTES,
};
