"""Looking back at a site: reports, replays and exports."""
