#pragma once

#include "surface/cell.hpp"

#include <algorithm>
#include <array>

// Derives the triangles of all 256 cell cases at compile time, from two rules.
//
// 1. On each face, a segment cuts off each run of neighbouring inside corners. That depends on the
//    face's four corners alone, so the two cells that share a face draw the same segments.
// 2. The segments join into loops. A loop is triangulated without any diagonal that lies in a face,
//    since the cell across that face could draw the same one, and four triangles would share it.
namespace cubrick::surface {
namespace derivation {

constexpr int edge_between(int corner_a, int corner_b) {
  int edge = 0;
  while (edge_corner(edge) != std::min(corner_a, corner_b) || (1 << edge_axis(edge)) != (corner_a ^ corner_b)) {
    ++edge;
  }
  return edge;
}

/// A face's corners, anticlockwise when seen from outside the cell, and the edge after each.
struct Face {
  std::array<int, 4> corners;
  std::array<int, 4> edges;
};

constexpr Face make_face(int axis, int side) {
  const int base = side << axis;
  const int first = 1 << ((axis + 2 - side) % 3);
  const int second = 1 << ((axis + 1 + side) % 3);
  Face face{{base, base + first, base + first + second, base + second}, {}};
  for (int i = 0; i < 4; ++i) {
    face.edges[i] = edge_between(face.corners[i], face.corners[(i + 1) % 4]);
  }
  return face;
}

inline constexpr std::array kFaces{make_face(0, 0), make_face(0, 1), make_face(1, 0),
                                   make_face(1, 1), make_face(2, 0), make_face(2, 1)};

/// For each crossing edge, the next on its loop. Other edges have -1.
constexpr std::array<int, kCellEdges> link_edges(int inside_corners) {
  std::array<int, kCellEdges> next{};
  next.fill(-1);
  for (const Face& face : kFaces) {
    const auto inside = [&](int i) { return ((inside_corners >> face.corners[i % 4]) & 1) != 0; };
    for (int entry = 0; entry < 4; ++entry) {
      if (!inside(entry) && inside(entry + 1)) {
        int exit = entry + 1;
        while (inside(exit + 1)) {
          ++exit;
        }
        next[face.edges[entry]] = face.edges[exit % 4];
      }
    }
  }
  return next;
}

constexpr int kForbidden = 1000;

/// The squared distance between two edges' midpoints, in half cells, or kForbidden if they share a face.
constexpr int diagonal_cost(int edge_a, int edge_b) {
  int cost = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto middle = [&](int edge) { return edge_axis(edge) == axis ? 1 : 2 * ((edge_corner(edge) >> axis) & 1); };
    if (middle(edge_a) == middle(edge_b) && middle(edge_a) != 1) {
      return kForbidden;
    }
    cost += (middle(edge_a) - middle(edge_b)) * (middle(edge_a) - middle(edge_b));
  }
  return cost;
}

/// Adds the loop's cheapest triangulation, found by dynamic programming over its stretches.
constexpr void triangulate(const std::array<int, kCellEdges>& loop, int length, CellCase& triangles) {
  struct Stretch {
    int cost;
    CellCase triangles;
  };
  constexpr int longest_loop = 7;
  std::array<std::array<Stretch, longest_loop>, longest_loop> best{};
  for (int span = 2; span < length; ++span) {
    for (int first = 0, last = span; last < length; ++first, ++last) {
      const auto cost_through = [&](int apex) { return best[first][apex].cost + best[apex][last].cost; };
      int apex = first + 1;
      for (int other = apex + 1; other < last; ++other) {
        apex = cost_through(other) < cost_through(apex) ? other : apex;
      }
      Stretch& stretch = best[first][last];
      stretch.cost = cost_through(apex) + (span == length - 1 ? 0 : diagonal_cost(loop[first], loop[last]));
      stretch.triangles.append(best[first][apex].triangles);
      stretch.triangles.append(CellCase::triangle(loop[first], loop[apex], loop[last]));
      stretch.triangles.append(best[apex][last].triangles);
    }
  }
  triangles.append(best[0][length - 1].triangles);
}

constexpr CellCase derive_case(int inside_corners) {
  std::array<int, kCellEdges> next = link_edges(inside_corners);
  CellCase triangles;
  for (int start = 0; start < kCellEdges; ++start) {
    std::array<int, kCellEdges> loop{};
    int length = 0;
    for (int edge = start; next[edge] >= 0; ++length) {
      loop[length] = edge;
      edge = next[edge];
      next[loop[length]] = -1;
    }
    if (length > 0) {
      triangulate(loop, length, triangles);
    }
  }
  return triangles;
}

} // namespace derivation

constexpr CaseTable derive_case_table() {
  CaseTable table{};
  for (int inside_corners = 0; inside_corners < 256; ++inside_corners) {
    table.cases[inside_corners] = derivation::derive_case(inside_corners);
  }
  return table;
}

} // namespace cubrick::surface
