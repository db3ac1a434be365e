// An allreduce of C++17 containers, from the host, with the contract of shmemx_reduce.
//
//     shmemx_allreduce(team, values, std::plus<>(), shmemx_commutative);       in place
//     shmemx_allreduce(team, dest, source, multiply_matrices);                 in rank order
//
// The elements are trivially copyable, and op(left, right) is associative and does not throw. All
// containers have one size, on all PEs; none is resized. Two are either the same or disjoint.
#ifndef SHMEMX_ALLREDUCE_HPP
#define SHMEMX_ALLREDUCE_HPP

#include "../setup.h"
#include "reductions.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

// Whatever std::data and std::size accept needs no more: std::vector, std::array, std::span and
// arrays. For another container C, specialise this with
//
//     using value_type = ...;
//     static size_t size(const C &);
//
// and one way of access, which takes a const C too if that is to be a source:
//
//     static value_type *data(C &);            if they are contiguous, in host or GPU memory
//     static value_type &at(C &, size_t);      otherwise, at the cost of a copy
template <class Container, class = void> struct shmemx_container_traits {
};

// A pointer and a length, for programs without std::span.
template <class T> class shmemx_span
{
  public:
    shmemx_span(T *data, size_t size) : data_(data), size_(size) {}
    T *data() const { return data_; }
    size_t size() const { return size_; }

  private:
    T *data_;
    size_t size_;
};

// A commutative operator allows more algorithms. Otherwise lower ranks are always on the left.
enum shmemx_operand_order {
    shmemx_rank_order,
    shmemx_commutative
};

namespace shmemi::containers
{

template <template <class> class Use, class T, class = void> constexpr bool valid = false;
template <template <class> class Use, class T>
constexpr bool valid<Use, T, std::void_t<Use<T>>> = true;

template <class C> using Specialised = shmemx_container_traits<std::remove_const_t<C>>;
template <class C> using SpecialisedElement = typename Specialised<C>::value_type;
template <class C>
using StandardElement = std::remove_reference_t<decltype(std::size(std::declval<C &>()),
                                                         *std::data(std::declval<C &>()))>;

// Not a partial specialisation of the trait, which would be ambiguous with a user's.
template <class C> struct Standard {
    using value_type = std::remove_const_t<StandardElement<C>>;
    static size_t size(C &container) { return std::size(container); }
    static auto *data(C &container) { return std::data(container); }
};

template <class C>
using Traits = std::conditional_t<valid<SpecialisedElement, C>, Specialised<C>, Standard<C>>;
template <class C> using Data = decltype(Traits<C>::data(std::declval<C &>()));
template <class C>
constexpr bool is_container = valid<SpecialisedElement, C> || valid<StandardElement, C>;

template <class T, class Op>
void combine(void *left, const void *right, size_t count, void *context) noexcept
{
    Op &op = *static_cast<Op *>(context);
    T *results = static_cast<T *>(left);
    for (size_t i = 0; i < count; i++)
        results[i] = op(results[i], static_cast<const T *>(right)[i]);
}

template <class T, class Op>
int reduce(shmem_team_t team, T *dest, const T *source, size_t nelems, Op &op,
           shmemx_operand_order order)
{
    static_assert(std::is_trivially_copyable_v<T>, "elements must be trivially copyable");
    static_assert(sizeof(T) <= 2048, "an element has at most 2,048 bytes");
    static_assert(alignof(T) <= alignof(std::max_align_t), "elements must not be over-aligned");
    shmemx_reduction_t reduction = {sizeof(T), combine<T, Op>, &op, order == shmemx_commutative};
    return shmemx_reduce(team, dest, source, nelems, &reduction);
}

// A container's elements in one piece: its own if they are contiguous, or else a copy.
template <class C> class Contiguous
{
  public:
    using Element = typename Traits<C>::value_type;

    explicit Contiguous(C &container) : container_(container)
    {
        if constexpr (!valid<Data, C>)
            copy_.reset(new Element[size()]);
    }

    size_t size() const { return Traits<C>::size(container_); }

    auto *data()
    {
        if constexpr (valid<Data, C>)
            return Traits<C>::data(container_);
        else
            return copy_.get();
    }

    void load()
    {
        if constexpr (!valid<Data, C>)
            for (size_t i = 0, count = size(); i < count; i++)
                copy_[i] = Traits<C>::at(container_, i);
    }

    void store()
    {
        if constexpr (!valid<Data, C>)
            for (size_t i = 0, count = size(); i < count; i++)
                Traits<C>::at(container_, i) = copy_[i];
    }

  private:
    C &container_;
    std::unique_ptr<Element[]> copy_;
};

} // namespace shmemi::containers

// The last template argument tells this from a call in place that gives an order.
template <class Dest, class Source, class Op,
          std::enable_if_t<!std::is_same_v<Op, shmemx_operand_order>, int> = 0>
int shmemx_allreduce(shmem_team_t team, Dest &&dest, Source &&source, Op op,
                     shmemx_operand_order order = shmemx_rank_order)
{
    namespace inner = shmemi::containers;
    using To = std::remove_reference_t<Dest>;
    using From = std::remove_reference_t<Source>;
    static_assert(inner::is_container<To> && inner::is_container<From>,
                  "specialise shmemx_container_traits for this container");
    static_assert(std::is_same_v<typename inner::Traits<To>::value_type,
                                 typename inner::Traits<From>::value_type>,
                  "dest and source must have one element type");

    inner::Contiguous<To> to(dest);
    inner::Contiguous<From> from(source);
    if (to.size() != from.size()) {
        // A return would leave the other PEs waiting.
        std::fprintf(stderr,
                     "shmem: PE %d: shmemx_allreduce: dest has %zu elements and source has %zu; "
                     "give them one size\n",
                     shmem_my_pe(), to.size(), from.size());
        shmem_global_exit(EXIT_FAILURE);
    }
    from.load();
    int status = inner::reduce(team, to.data(), from.data(), to.size(), op, order);
    if (status == 0)
        to.store();
    return status;
}

template <class Container, class Op>
int shmemx_allreduce(shmem_team_t team, Container &&values, Op op,
                     shmemx_operand_order order = shmemx_rank_order)
{
    return shmemx_allreduce(team, values, values, std::move(op), order);
}

#endif
