"""The physical travelling salesman: steer a ship with inertia past walls to every waypoint."""
